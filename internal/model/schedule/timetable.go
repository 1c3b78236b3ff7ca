package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Windows and our images have no zone files

	"github.com/robfig/cron/v3"

	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// zoneName leaves out what only this machine may know, such as localtime, or europe/berlin where file names have no case.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]{0,13}(/[A-Z][\w+-]{0,13})*$`)

// ParseZone takes only the names that Kubernetes takes.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || !zoneName.MatchString(name) || strings.EqualFold(name, "Local") {
		return nil, errors.New("it is no time zone; give a name from the tz database, such as Europe/Berlin or UTC")
	}
	return zone, nil
}

// A Timetable says when a schedule runs.
type Timetable struct {
	line cron.Schedule
	zone *time.Location
}

// ParseTimetable reads a cron line as Kubernetes does, and refuses one that never runs.
func ParseTimetable(line string, zone *time.Location) (Timetable, error) {
	if strings.Contains(line, "TZ") { // Kubernetes refuses these too, and the parser panics on some
		return Timetable{}, errors.New("a time zone cannot be part of it; use --time-zone")
	}
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return Timetable{}, fmt.Errorf("%w; give minute, hour, day, month and weekday, as in '15 3 * * *', or a word such as @hourly", err)
	}
	t := Timetable{parsed, zone}
	never := errors.New("no such time ever comes")
	switch parsed := parsed.(type) {
	case cron.ConstantDelaySchedule:
		if parsed.Delay < time.Minute {
			return Timetable{}, errors.New("@every needs a time of at least 1m")
		}
	case *cron.SpecSchedule:
		if parsed.Minute == 0 || parsed.Hour == 0 { // Next would try every minute of five years
			return Timetable{}, never
		}
	}
	// The search spans five years, so from this date it has a 29 February.
	if t.Next(time.Date(2024, time.January, 1, 0, 0, 0, 0, zone)).IsZero() {
		return Timetable{}, never
	}
	return t, nil
}

// Next is the first run after a time.
func (t Timetable) Next(after time.Time) time.Time { return t.line.Next(after.In(t.zone)) }

// Room is how many snapshots of a volume the driver must allow, for runs from now on to keep what retain says.
func (t Timetable) Room(retain snapshots.Retention, now time.Time) int {
	for at, looks := t.Next(now), 0; looks < 100; looks++ {
		next := t.Next(at)
		// The last good snapshot stays until the next is ready, even if the next then takes its place.
		if !retain.Stays([]snapshots.Candidate{{Created: next, Restorable: true}, {Created: at, Restorable: true}})[1] {
			return retain.Most() + 1
		}
		at = next
	}
	return retain.Most()
}
