package snapshots

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A tier keeps the newest snapshot in each of several periods.
type tier struct {
	name string
	// period names the period that a local time is in. It is nil if each snapshot is a period of its own.
	period func(time.Time) string
}

var tiers = [...]tier{
	{"last", nil},
	{"hourly", formatted("2006-01-02 15 -0700")}, // with the offset, since an hour comes twice when summer time ends
	{"daily", formatted(time.DateOnly)},
	{"weekly", func(t time.Time) string { return fmt.Sprint(t.ISOWeek()) }},
	{"monthly", formatted("2006-01")},
	{"yearly", formatted("2006")},
}

func formatted(layout string) func(time.Time) string {
	return func(t time.Time) string { return t.Format(layout) }
}

// Retention says which snapshots of a series stay. Its zero value deletes none. It is the value of --retain.
type Retention struct {
	// counts has, for each of tiers, how many periods keep a snapshot.
	counts [len(tiers)]int32
	// Zone is where hours, days, weeks, months and years end. Nil is UTC.
	Zone *time.Location
	// Series sets these snapshots apart from the target's others. It may be empty.
	Series string
	// DriverLimit, unless it is nil, is how many snapshots a volume can have, whatever the driver's profile says. Zero is no limit.
	DriverLimit *int
}

// IsZero tells whether nothing is to be deleted.
func (r Retention) IsZero() bool { return r.Most() == 0 }

// SeriesOf is the value of the series annotation on the snapshots of target.
func (r Retention) SeriesOf(target string) string {
	if r.Series == "" {
		return target
	}
	return target + "@" + r.Series
}

// Most is the largest number of restorable snapshots that stay. The newest counts for every tier.
func (r Retention) Most() int {
	most := 0
	for _, count := range r.counts {
		if count > 0 {
			most = max(most, 1) + int(count) - 1
		}
	}
	return most
}

// A Candidate is a named snapshot of the series.
type Candidate struct {
	Created time.Time
	// Restorable is true if the snapshot is whole and ready.
	Restorable bool
}

// Stays tells for each candidate whether it stays. They must be in order, newest first.
//
// Only periods that have a restorable snapshot count, so a spell of failures deletes nothing good. A snapshot that is
// not restorable takes no other's place. It may yet become ready, so it stays for as long as a restorable one would.
func (r Retention) Stays(candidates []Candidate) []bool {
	stays := make([]bool, len(candidates))
	for t, tier := range tiers {
		filled, left := "", r.counts[t]
		for i, candidate := range candidates {
			period := strconv.Itoa(i)
			if tier.period != nil {
				period = tier.period(candidate.Created.In(cmp.Or(r.Zone, time.UTC)))
			}
			wanted := left > 0 && period != filled
			stays[i] = stays[i] || wanted || r.IsZero()
			if wanted && candidate.Restorable {
				filled, left = period, left-1
			}
		}
	}
	return stays
}

// Set reads what follows --retain. A second --retain adds its tiers to those of the first.
func (r *Retention) Set(value string) error {
	if !strings.Contains(value, "=") {
		value = "last=" + value
	}
	var given []string
	for entry := range strings.SplitSeq(value, ",") {
		name, digits, _ := strings.Cut(strings.TrimSpace(entry), "=")
		t := slices.IndexFunc(tiers[:], func(t tier) bool { return t.name == name })
		count, err := strconv.ParseInt(digits, 10, 32)
		switch {
		case t < 0:
			return fmt.Errorf("%q is no tier; choose from last, hourly, daily, weekly, monthly and yearly, as in hourly=24,daily=7", name)
		case slices.Contains(given, name):
			return fmt.Errorf("the tier %s is given twice", name)
		case err != nil || count < 1:
			return errors.New("--retain must be at least 1, or tiers that each keep at least 1, as in hourly=24,daily=7")
		}
		r.counts[t], given = int32(count), append(given, name)
	}
	return nil
}

// String is what [Retention.Set] reads.
func (r Retention) String() string {
	var entries []string
	for t, count := range r.counts {
		if count > 0 {
			entries = append(entries, fmt.Sprintf("%s=%d", tiers[t].name, count))
		}
	}
	if len(entries) == 1 {
		return strings.TrimPrefix(entries[0], "last=")
	}
	return strings.Join(entries, ",")
}

// Type is what --help shows as the flag's value.
func (Retention) Type() string { return "N|TIERS" }
