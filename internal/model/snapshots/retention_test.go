package snapshots_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

func retention(t *testing.T, values ...string) (r snapshots.Retention) {
	t.Helper()
	for _, value := range values {
		if err := r.Set(value); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func TestRetentionKeepsTheNewestOfEachPeriod(t *testing.T) {
	// Times are of 2026 in UTC, newest first. A + marks what stays, and a ! what is not restorable.
	for _, c := range []struct{ name, retain, zone, series string }{
		{"the last", "2", "", "+03-03T01:00 +03-02T01:00 03-01T01:00"},
		{"the last, within one second", "2", "", "+03-03T01:00 +03-03T01:00 03-03T01:00"},
		{"failures take no place", "2", "", "+03-05T01:00 +!03-04T01:00 +!03-03T01:00 +03-02T01:00 !03-01T02:00 03-01T01:00"},
		{"the last good one outlives any failures", "daily=1", "", "+!03-05T01:00 +!03-04T01:00 +01-02T01:00 01-01T01:00"},
		{"days", "daily=2", "", "+03-03T09:00 03-03T01:00 +03-02T23:59 03-02T00:00 03-01T23:59"},
		{"days without a snapshot do not count", "daily=3", "", "+06-01T01:00 +03-02T01:00 +01-01T02:00 01-01T01:00"},
		{"a failure is not its day's snapshot", "daily=2", "", "+03-03T01:00 +!03-02T09:00 +03-02T05:00 !03-02T01:00 03-01T01:00"},
		{"tiers overlap", "hourly=2,daily=2", "", "+03-03T02:30 03-03T02:00 +03-03T01:00 03-03T00:00 +03-02T23:00 03-02T22:00 03-01T23:00"},
		{"a week begins on Monday", "weekly=2", "", "+03-02T00:00 +03-01T23:59 02-23T00:00 02-22T23:59"},
		{"months", "last=2,monthly=2", "", "+03-03T01:00 +03-02T01:00 03-01T00:00 +02-28T23:59 02-01T00:00 01-31T01:00"},
		{"a year ends in the zone", "yearly=2", "America/New_York", "+12-01T00:00 01-01T05:00 +01-01T04:59 01-01T01:00"},
		{"a day ends in the zone", "daily=2", "Asia/Tokyo", "+03-02T15:00 +03-02T14:59 03-01T15:00 03-01T14:59"},
		{"an hour that comes twice is two", "hourly=2", "Europe/Berlin", "+10-25T01:30 +10-25T00:30 10-24T23:30"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := retention(t, c.retain)
			var err error
			if r.Zone, err = time.LoadLocation(c.zone); err != nil {
				t.Fatal(err)
			}
			var candidates []snapshots.Candidate
			var want []bool
			for entry := range strings.FieldsSeq(c.series) {
				created, err := time.Parse("2006-01-02T15:04", "2026-"+strings.TrimLeft(entry, "+!"))
				if err != nil {
					t.Fatal(err)
				}
				candidates = append(candidates, snapshots.Candidate{Created: created, Restorable: !strings.Contains(entry, "!")})
				want = append(want, entry[0] == '+')
			}
			if got := r.Stays(candidates); !slices.Equal(got, want) {
				t.Errorf("Stays = %v, want %v", got, want)
			}
			if got := (snapshots.Retention{}).Stays(candidates); slices.Contains(got, false) {
				t.Errorf("without --retain, Stays = %v", got)
			}
		})
	}
}

func TestPruningAfterEachRunLosesNothingThatALaterChoiceWants(t *testing.T) {
	r := retention(t, "last=2,hourly=6,daily=7,weekly=4,monthly=3")
	staying := func(all []snapshots.Candidate) (kept []snapshots.Candidate) {
		for i, stays := range r.Stays(all) {
			if stays && all[i].Restorable {
				kept = append(kept, all[i])
			}
		}
		return kept
	}
	var all, pruned []snapshots.Candidate
	for run := range 100 * 24 {
		next := snapshots.Candidate{Created: time.Date(2026, 1, 1, run, 15, 0, 0, time.UTC), Restorable: run%7 != 0 && run%500 < 440}
		all, pruned = slices.Insert(all, 0, next), staying(slices.Insert(pruned, 0, next))
		if len(pruned) > r.Most() {
			t.Fatalf("%d stay after run %d, and Most is %d", len(pruned), run, r.Most())
		}
	}
	if want := staying(all); !slices.Equal(pruned, want) || len(want) < 12 {
		t.Errorf("pruning after each run leaves %v, and pruning once %v", pruned, want)
	}
}

func TestRetainIsReadAsTyped(t *testing.T) {
	for _, c := range []struct {
		typed, want string
		most        int
	}{
		{"7", "7", 7},
		{"last=7", "7", 7},
		{"7 1", "1", 1},
		{"daily=7,hourly=24", "hourly=24,daily=7", 30},
		{"hourly=24 daily=7 3", "last=3,hourly=24,daily=7", 32},
	} {
		if r := retention(t, strings.Fields(c.typed)...); r.String() != c.want || r.Most() != c.most {
			t.Errorf("--retain %s is %s, which keeps %d; want %s and %d", c.typed, r, r.Most(), c.want, c.most)
		}
	}
	for typed, want := range map[string]string{
		"": "at least 1", "0": "at least 1", "-1": "at least 1", "7d": "at least 1", "daily": "at least 1", "daily=0": "at least 1",
		"daily=99999999999": "at least 1", "dayly=7": `"dayly" is no tier`, "daily=7,": `"" is no tier`, "daily=7,daily=1": "twice",
	} {
		if err := new(snapshots.Retention).Set(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("--retain %q: %v, want %q", typed, err, want)
		}
	}
}
