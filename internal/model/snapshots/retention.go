package snapshots

import (
	"errors"
	"strconv"
)

// Retention says which snapshots of a series stay. Its zero value deletes none. It is a flag's value.
type Retention struct {
	// Last is how many of the newest stay.
	Last int
}

// IsZero tells whether nothing is to be deleted.
func (r Retention) IsZero() bool { return r == Retention{} }

// Set reads what follows --retain.
func (r *Retention) Set(value string) error {
	last, err := strconv.Atoi(value)
	if err != nil || last < 1 {
		return errors.New("--retain must be at least 1")
	}
	r.Last = last
	return nil
}

func (r Retention) String() string {
	if r.IsZero() {
		return ""
	}
	return strconv.Itoa(r.Last)
}

// Type is what --help shows as the flag's value.
func (Retention) Type() string { return "N" }
