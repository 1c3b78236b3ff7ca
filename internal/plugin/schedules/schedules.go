// Package schedules is what the plugin's verbs schedule and unschedule do. A schedule is a CronJob that runs the verb
// snapshot, with a ServiceAccount, a Role and a RoleBinding of the same name. One of an in-tree PV also has a ClusterRole
// and its binding. This package writes nothing else.
package schedules

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// Session is one run of a verb.
type Session struct{ *session.Session }

// Options are the flags of schedule.
type Options struct {
	Name, Cron, Image, Class string
	// Timetable is what Cron says.
	Timetable   schedule.Timetable
	Retain      snapshots.Retention
	PullSecrets []string
	Hook        hook.Flags
	AllowSkew   bool
	// CutsBeforeReady names VolumeSnapshotClasses, not a driver, so that it does not follow a claim to other storage.
	CutsBeforeReady []string
	// Timeout bounds a run with all its tries.
	Timeout time.Duration
	// DriverErrorWait is nil for the default of snapshot.
	DriverErrorWait *time.Duration
	DryRun          bool
	// Printer is nil unless the objects are to be printed.
	Printer printers.ResourcePrinter
}

// Schedule creates the schedule of a target, or updates it.
func (s Session) Schedule(ctx context.Context, typed string, o Options) error {
	if o.Printer != nil {
		s.Prose = s.ErrOut
	}
	target := cluster.ParseTarget(typed).String()
	o.Name = cmp.Or(o.Name, schedule.DefaultName(target))
	d, err := s.draft(ctx, typed, o)
	if err != nil {
		return err
	}
	parts, err := s.readParts(ctx, o.Name)
	if err != nil && !o.DryRun { // whoever only writes to Git need not be able to read Roles
		return err
	}
	for _, p := range parts {
		if err := p.checkOwn(target); err != nil {
			return fmt.Errorf("%w, so nothing was changed; give the schedule another name with --name", err)
		}
	}
	objects, err := d.objects()
	if err != nil {
		return err
	}
	s.warnOfAdmission(ctx, d)
	outcome := "would be as follows; nothing was changed"
	if !o.DryRun {
		if err := s.apply(ctx, objects, parts); err != nil {
			return err
		}
		outcome = "is created"
		if parts.of(cronJobKind) != nil {
			outcome = "is updated"
		}
	}
	s.Sayf("Schedule %s of %s %s.", o.Name, target, outcome)
	s.describe(ctx, d, parts)
	return s.print(objects, o.Printer)
}

func (s Session) describe(ctx context.Context, d *draft, before parts) {
	var p page.Page
	next := d.Timetable.Next(time.Now())
	p.Prose("  Runs:  ", fmt.Sprintf("%s in %s, next at %s", d.Cron, d.zone(), next.Format("2006-01-02 15:04 MST")))
	p.Prose("  Keeps: ", fmt.Sprintf("--retain %s, which is at most %d of its own snapshots", d.Retain, d.Retain.Most()))
	p.Prose("  Image: ", d.Image)
	fmt.Fprint(s.Prose, p.String())
	s.tellOfOthers(ctx, d.target, d.Name)
	switch {
	case d.DryRun:
	case before.suspended():
		s.Suggest(s.KubectlIn(s.Namespace, "patch", "cronjob", d.Name, "-p", `{"spec":{"suspend":false}}`),
			"The schedule is still suspended. To let it run:")
	default:
		s.Suggest(s.KubectlIn(s.Namespace, "create", "job", fmt.Sprintf("%s-%x", d.Name, time.Now().Unix()), "--from=cronjob/"+d.Name),
			"To try the schedule now:")
	}
}
