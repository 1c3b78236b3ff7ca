package operate

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// reporter shows a snapshot's progress in a session.
type reporter struct {
	*session.Session
	*page.Progress
}

// SnapshotOptions are the flags of snapshot.
type SnapshotOptions struct {
	capture.Options
	Hook hook.Flags
	// Timeout is zero for no limit.
	Timeout time.Duration
}

// Snapshot takes one VolumeSnapshot of each of target's claims, and returns when all are ready.
func (s Session) Snapshot(ctx context.Context, target string, o SnapshotOptions) error {
	if err := validName(o.Name); err != nil {
		return err
	}
	c, err := s.readMembers(ctx)
	if err != nil {
		return err
	}
	members, err := c.ResolveMembers(target)
	if err != nil {
		return err
	}
	if err := c.Err(cluster.Deployments); err != nil && members[0].Set.Kind == v1alpha1.ClaimWorkload && !o.Hook.Skip {
		s.Warn("could not see whether a Deployment that mounts the claim asks for a hook: " + err.Error())
	}
	held, err := hook.For(members[0].Set, c.Workloads(), o.Hook)
	if err != nil {
		return err
	}
	request := capture.Request{
		Options: o.Options, Series: cluster.ParseTarget(target).String(), Members: members, Claims: c.Claims, NeedController: s.needController,
		Hook: held, Exec: s.Exec,
	}
	job, err := s.take(ctx, request, o.Timeout)
	if err != nil {
		return err
	}
	var trial session.Trial
	if restore, err := plan.Draft(members, c.Claims, v1alpha1.SwapSource{Snapshot: job.Name}); err == nil {
		trial = s.Try(ctx, restore)
	}
	if trial.Refusal != nil {
		s.Sayf("Snapshot %s of %s is ready. A restore would be refused now: %s.", job.Name, job.Series, trial.Why())
	} else {
		restore := s.ordinal(append([]string{"restore", job.Series, "--from", job.Name}, trial.Flags...)...)
		s.Suggest(restore, "Snapshot %s of %s is ready. %sTo restore it:", job.Name, job.Series, trial.Caveat())
	}
	return job.Prune(ctx)
}

// take ends its waits on a signal or after timeout. Neither leaves a snapshot with only some of its parts.
func (s Session) take(ctx context.Context, request capture.Request, timeout time.Duration) (*capture.Job, error) {
	waiting, stopWaiting := detachable(ctx, timeout)
	defer stopWaiting()
	waiting, stop := signal.NotifyContext(waiting, syscall.SIGTERM)
	defer stop()
	job, err := capture.Prepare(ctx, waiting, s.API, reporter{s.Session, &page.Progress{Out: s.Prose}}, request)
	if err != nil {
		return nil, err
	}
	return job, job.Take(ctx, waiting)
}

func validName(name string) error {
	switch {
	case name == "":
		return nil
	case !policy.InitialSnapshot(name).Named():
		return fmt.Errorf("--name %s is a word that stands for the newest snapshot; choose another", name)
	case len(validation.IsDNS1123Subdomain(name)) > 0 || len(validation.IsValidLabelValue(name)) > 0:
		return fmt.Errorf("--name %q must be at most 63 lower-case letters, digits, dashes and dots, and start and end with a letter or digit", name)
	}
	return nil
}
