// Package schedule reads a schedule from its CronJob, and says when its next snapshot is due. It does no I/O.
package schedule

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

const (
	// Container is the name of the container that runs the plugin.
	Container = "snapshot"
	// DefaultTimeout is how long a run may take, unless the user says otherwise.
	DefaultTimeout = 2 * time.Hour
	// maxName is Kubernetes' limit for a CronJob, whose Jobs get longer names.
	maxName = 52
)

// DefaultName is the name of target's schedule, unless the user gives another.
func DefaultName(target string) string {
	name := "snapshot-" + strings.NewReplacer("/", "-", ".", "-").Replace(target)
	if len(name) > maxName {
		return fmt.Sprintf("%.43s-%.4x", name, sha256.Sum256([]byte(target)))
	}
	return name
}

// CheckName refuses what cannot be the name of a schedule or a series.
func CheckName(name string) error {
	if len(name) > maxName || len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("it must be at most %d lower-case letters, digits and dashes, and start and end with a letter or digit", maxName)
	}
	return nil
}

// A Schedule is a CronJob that snapshots one target.
type Schedule struct {
	*batchv1.CronJob
	// Target is as in sts/db or db-1.
	Target string
	// Retain is the value of the job's --retain.
	Retain string
	// Series is the value of the series annotation on its snapshots.
	Series string
}

// Among returns the schedules among jobs.
func Among(jobs []batchv1.CronJob) (all []Schedule) {
	for i := range jobs {
		if s, is := read(&jobs[i]); is {
			all = append(all, s)
		}
	}
	return all
}

// read goes by the job's own arguments, since the CronJob may have been copied, edited or renamed in Git.
func read(job *batchv1.CronJob) (Schedule, bool) {
	containers := job.Spec.JobTemplate.Spec.Template.Spec.Containers
	at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == Container })
	if _, labelled := job.Labels[v1alpha1.ScheduleLabel]; !labelled || at < 0 {
		return Schedule{}, false
	}
	args := containers[at].Args
	if len(args) < 2 || args[0] != "snapshot" {
		return Schedule{}, false
	}
	series := snapshots.Retention{Series: flagValue(args, "--series")}.SeriesOf(args[1])
	return Schedule{CronJob: job, Target: args[1], Retain: flagValue(args, "--retain"), Series: series}, true
}

func flagValue(args []string, flag string) (value string) {
	for _, arg := range args {
		if given, is := strings.CutPrefix(arg, flag+"="); is {
			value = given
		}
	}
	return value
}

// Suspended tells whether Kubernetes starts no more runs.
func (s Schedule) Suspended() bool { return ptr.Deref(s.Spec.Suspend, false) }

// Zone is the name of the schedule's time zone. Where a CronJob has none, UTC is the likeliest.
func (s Schedule) Zone() string { return ptr.Deref(s.Spec.TimeZone, "UTC") }

// Deadline is when the schedule is overdue, unless it has produced a snapshot after the one from newest, which may be zero.
// That is when the next run must have ended, or when the run after it is due if that is sooner.
// A timetable that cannot be read gives no time at all, so that it does not go unnoticed.
func (s Schedule) Deadline(newest time.Time) time.Time {
	since := s.CreationTimestamp.Time
	if newest.After(since) {
		since = newest
	}
	zone, err := ParseZone(s.Zone())
	if err != nil {
		return since
	}
	timetable, err := ParseTimetable(s.Spec.Schedule, zone)
	if err != nil {
		return since
	}
	due := timetable.Next(since)
	timeout := time.Duration(ptr.Deref(s.Spec.JobTemplate.Spec.ActiveDeadlineSeconds, 0)) * time.Second
	return due.Add(min(cmp.Or(timeout, DefaultTimeout), timetable.Next(due).Sub(due)))
}
