package schedules

import (
	"cmp"
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// List returns the schedules of a namespace, or of all if that is empty.
func List(ctx context.Context, api client.Reader, namespace string) ([]schedule.Schedule, error) {
	var jobs batchv1.CronJobList
	if err := api.List(ctx, &jobs, client.InNamespace(namespace), client.HasLabels{v1alpha1.ScheduleLabel}); err != nil {
		return nil, fmt.Errorf("list CronJobs: %w", err)
	}
	return schedule.Among(jobs.Items), nil
}

// Unschedule removes a schedule of a target, which need not exist any more. name may be empty if the target has only one.
func (s Session) Unschedule(ctx context.Context, typed, name string) error {
	target := cluster.ParseTarget(typed).String()
	all, err := List(ctx, s.API, s.Namespace)
	if err != nil {
		return err
	}
	own := namesOf(all, target)
	switch {
	case name == "" && len(own) > 1:
		return fmt.Errorf("%s has several schedules; choose one with --name: %s", target, text.List(own))
	case len(own) == 1:
		name = cmp.Or(name, own[0])
	default: // somebody may have deleted only the CronJob
		name = cmp.Or(name, schedule.DefaultName(target))
	}
	found, err := s.readParts(ctx, name)
	if err != nil {
		return err
	}
	var removable parts
	for _, p := range found {
		if err := p.checkOwn(target); err != nil {
			s.Warn(err.Error() + ", so it stays")
		} else {
			removable = append(removable, p)
		}
	}
	if len(removable) == 0 {
		described := sift.Map(all, func(other schedule.Schedule) string { return other.Name + " of " + other.Target })
		return fmt.Errorf("namespace %q has no schedule %s of %s; %s", s.Namespace, name, typed, text.Choices("schedules", described))
	}
	if err := s.remove(ctx, removable); err != nil {
		return err
	}
	s.Sayf("Schedule %s of %s is removed. Its snapshots stay until you delete them.", name, target)
	return nil
}

func namesOf(all []schedule.Schedule, target string) []string {
	own := sift.Only(all, func(other schedule.Schedule) bool { return other.Target == target })
	return sift.Map(own, func(other schedule.Schedule) string { return other.Name })
}

// tellOfOthers is for a user who meant to update a schedule, and has left out its --name.
func (s Session) tellOfOthers(ctx context.Context, target, name string) {
	all, _ := List(ctx, s.API, s.Namespace) // the schedule itself needs no such right
	if others := sift.Only(namesOf(all, target), func(other string) bool { return other != name }); len(others) > 0 {
		s.Sayf("%s also has these schedules, which each keep their own snapshots: %s.", target, text.List(others))
	}
}
