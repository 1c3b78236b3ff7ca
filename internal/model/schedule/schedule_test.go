package schedule_test

import (
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// at is a time of 2026 in UTC, or the zero time for "".
func at(t *testing.T, when string) time.Time {
	t.Helper()
	if when == "" {
		return time.Time{}
	}
	parsed, err := time.Parse("2006-01-02 15:04", "2026-"+when)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestOnlyACronLineThatRunsIsTaken(t *testing.T) {
	for line, want := range map[string]string{
		"15 3 * * *": "", "@hourly": "", "@every 6h": "", "0 0 29 2 *": "", "0 22 * * MON-FRI": "",
		"": "empty", "* * * *": "5 fields", "0 15 3 * * *": "5 fields", "60 * * * *": "above maximum", "*/0 * * * *": "positive",
		"@nightly": "unrecognized", "@every 1s": "at least 1m", "@every -1h": "at least 1m",
		"0 0 30 2 *": "no such time", "0 0 31 4,6 *": "no such time", ", * * * *": "no such time",
		"TZ=UTC 0 3 * * *": "--time-zone", "CRON_TZ=UTC 0 3 * * *": "--time-zone", "TZ=UTC": "--time-zone",
	} {
		_, err := schedule.ParseTimetable(line, time.UTC)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: %v, want %q", line, err, want)
		}
	}
}

func TestOnlyAZoneThatKubernetesKnowsIsTaken(t *testing.T) {
	for name, want := range map[string]bool{
		"UTC": true, "Etc/GMT+5": true, "America/Port-au-Prince": true, "America/Argentina/ComodRivadavia": true,
		"": false, "Local": false, "localtime": false, "europe/berlin": false, "Europe/Berlim": false, "+02:00": false, "../UTC": false,
	} {
		if _, err := schedule.ParseZone(name); (err == nil) != want {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestDefaultNamesFitAndDiffer(t *testing.T) {
	long := "pvc/" + strings.Repeat("a.b-", 40)
	seen := map[string]bool{}
	for _, target := range []string{"db-0", "sts/db", "deploy/db", long + "x", long + "y", "sts/" + strings.Repeat("a", 39), "sts/" + strings.Repeat("a", 40)} {
		name := schedule.DefaultName(target)
		if err := schedule.CheckName(name); err != nil || seen[name] {
			t.Errorf("%s has the name %s, which is taken or: %v", target, name, err)
		}
		seen[name] = true
	}
}

func TestDeadlineFollowsTheTimetable(t *testing.T) {
	for _, c := range []struct {
		name, line, zone, newest, want string
		timeout                        int64
	}{
		{"never ran", "15 3 * * *", "UTC", "", "03-02 05:15", 7200},
		{"nightly", "15 3 * * *", "UTC", "03-10 03:15", "03-11 05:15", 7200},
		{"with a longer timeout", "15 3 * * *", "UTC", "03-10 03:15", "03-11 13:15", 36000},
		{"a snapshot from before the schedule was created", "15 3 * * *", "UTC", "01-10 03:15", "03-02 05:15", 7200},
		{"hourly", "@hourly", "UTC", "03-10 03:00", "03-10 05:00", 7200},
		{"weekly", "0 1 * * SUN", "UTC", "03-08 01:00", "03-15 03:00", 7200},
		{"over a weekend", "0 22 * * MON-FRI", "UTC", "03-06 22:00", "03-10 00:00", 7200},
		{"into summer time", "0 4 * * *", "Europe/Berlin", "03-28 03:00", "03-29 04:00", 7200},
		{"edited so that it never runs", "0 0 30 2 *", "UTC", "03-10 03:15", "03-10 03:15", 7200},
	} {
		job := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(at(t, "03-01 12:00"))}}
		job.Spec.Schedule, job.Spec.TimeZone, job.Spec.JobTemplate.Spec.ActiveDeadlineSeconds = c.line, &c.zone, &c.timeout
		if got := (schedule.Schedule{CronJob: job}).Deadline(at(t, c.newest)); !got.Equal(at(t, c.want)) {
			t.Errorf("%s: the deadline is %v, want %s", c.name, got.UTC(), c.want)
		}
	}
}

func TestRoomIncludesASnapshotThatIsAboutToBeReplaced(t *testing.T) {
	for _, c := range []struct {
		line, retain string
		want         int
	}{
		{"@daily", "3", 3}, {"@daily", "1", 2}, {"@daily", "daily=3", 3}, {"@hourly", "daily=3", 4}, {"@hourly", "hourly=2,daily=2", 3},
	} {
		var retain snapshots.Retention
		timetable, err := schedule.ParseTimetable(c.line, time.UTC)
		if err != nil || retain.Set(c.retain) != nil {
			t.Fatalf("%+v cannot be read", c)
		}
		if got := timetable.Room(retain, at(t, "03-01 12:00")); got != c.want {
			t.Errorf("%s with --retain %s needs room for %d, want %d", c.line, c.retain, got, c.want)
		}
	}
}
