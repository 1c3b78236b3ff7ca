package selftest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// A check is one question about the storage.
type check string

const (
	separateCheck   check = "separate-volumes"
	snapshotCheck   check = "snapshot-restores"
	otherZoneCheck  check = "snapshot-in-other-zone"
	outliveCheck    check = "snapshot-outlives-volume"
	expansionCheck  check = "expansion"
	secondNodeCheck check = "second-node-mounts"
	restoreCheck    check = "restore"
	moveCheck       check = "move"
	undoCheck       check = "undo"
)

// allChecks is in the order of the table.
var allChecks = []check{
	separateCheck, snapshotCheck, otherZoneCheck, outliveCheck, expansionCheck, secondNodeCheck, restoreCheck, moveCheck, undoCheck,
}

var questions = map[check]string{
	separateCheck:   "two volumes are separate",
	snapshotCheck:   "a snapshot restores",
	otherZoneCheck:  "a snapshot restores in another zone",
	outliveCheck:    "a snapshot outlives its volume",
	expansionCheck:  "a volume grows while it is in use",
	secondNodeCheck: "a second node can mount a volume",
	restoreCheck:    "restore works",
	moveCheck:       "move works",
	undoCheck:       "undo works",
}

// essential are the checks whose no is a fault, and not only a trait of the driver.
var essential = []check{separateCheck, snapshotCheck, restoreCheck, moveCheck, undoCheck}

type result string

const (
	yes result = "Yes"
	no  result = "No"
	// unknown is for a check that was begun, and showed neither.
	unknown  result = "Unknown"
	notTried result = "NotTried"
)

// An answer is what a check that ends in yes has seen.
type answer struct {
	detail   string
	downtime time.Duration
}

// A denialError is evidence that a check's answer is no. Any other error leaves the answer unknown.
type denialError struct{ message string }

func (e *denialError) Error() string { return e.message }

func deny(format string, args ...any) error { return &denialError{fmt.Sprintf(format, args...)} }

func denied(err error) bool {
	_, is := errors.AsType[*denialError](err)
	return is
}

// inconclusive is for a failure of something that a check needs, which says nothing about the check's own question.
func inconclusive(err error) error {
	if denied(err) {
		return errors.New(err.Error())
	}
	return err
}

// A skippedError says why a check that has begun cannot be made here.
type skippedError struct{ why string }

func (e *skippedError) Error() string { return e.why }

type row struct {
	Check           check   `json:"check"`
	Result          result  `json:"result"`
	DowntimeSeconds float64 `json:"downtimeSeconds,omitempty"`
	Detail          string  `json:"detail"`
}

// A report has the results so far. The zero value has none.
type report struct{ rows map[check]row }

// result is empty for a check that has none yet.
func (r *report) result(c check) result { return r.rows[c].Result }

func (r *report) add(c check, found answer, err error) {
	added := row{Check: c, Result: yes, Detail: found.detail, DowntimeSeconds: found.downtime.Seconds()}
	if err != nil {
		added = row{Check: c, Result: unknown, Detail: err.Error()}
	}
	if _, skipped := errors.AsType[*skippedError](err); skipped {
		added.Result = notTried
	} else if denied(err) {
		added.Result = no
	}
	added.Detail = text.Safe(added.Detail)
	if r.rows == nil {
		r.rows = map[check]row{}
	}
	r.rows[c] = added
}

// skip marks those of checks that have no result yet.
func (r *report) skip(why string, checks ...check) {
	for _, c := range checks {
		if r.result(c) == "" {
			r.add(c, answer{}, &skippedError{why})
		}
	}
}

// err is nil if csi-ordinal can work on the storage, as far as the checks that could be made show.
func (r *report) err() error {
	var failed []string
	for _, c := range allChecks {
		got := r.result(c)
		if got == unknown || (got == no && slices.Contains(essential, c)) || (c == separateCheck && got != yes) {
			failed = append(failed, string(c))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("these checks did not pass: %s", text.List(failed))
}
