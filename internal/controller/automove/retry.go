package automove

import (
	"fmt"
	"slices"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// maxTries bounds the swaps that auto-move makes for one member's volumes.
const maxTries = 5

// A retryAction is what auto-move does next for a stranded member.
type retryAction int

const (
	tryNow retryAction = iota
	tryLater
	// triesUsedUp and wouldNotPass last until a user deletes the last swap.
	triesUsedUp
	wouldNotPass
)

// nextTry is the decision on a member's next swap.
type nextTry struct {
	action retryAction
	// name and number are those of the next swap.
	name   string
	number int
	// last is the try that ended last, if any. at is when the wait after it is over.
	last *v1alpha1.VolumeSwap
	at   time.Time
}

// decideTry goes by the ended swaps that still exist, so a restart forgets nothing. The first try has the name first.
// The wait after a failure is pause, and doubles with each further one.
func decideTry(first string, swaps []*v1alpha1.VolumeSwap, pause time.Duration, now time.Time) nextTry {
	next := nextTry{number: 1}
	for number := maxTries; number > 0; number-- {
		name := first
		if number > 1 {
			name = fmt.Sprintf("%s-%d", first, number)
		}
		tried := sift.First(swaps, func(swap *v1alpha1.VolumeSwap) bool { return swap.Name == name })
		if tried == nil {
			next.name = name
			continue
		}
		next.number++
		if next.last == nil || ended(tried).After(ended(next.last)) {
			next.last = tried
		}
	}
	switch {
	case next.last == nil:
	case !mayPass(next.last):
		next.action = wouldNotPass
	case next.number > maxTries:
		next.action = triesUsedUp
	default:
		next.at = ended(next.last).Add(pause << (next.number - 2))
		if now.Before(next.at) {
			next.action = tryLater
		}
	}
	return next
}

// ended falls back on the swap's creation, since earlier controllers did not store the end.
func ended(swap *v1alpha1.VolumeSwap) time.Time {
	if swap.Status.Ended != nil {
		return swap.Status.Ended.Time
	}
	return swap.CreationTimestamp.Time
}

// mayPass tells whether a swap failed for a reason that can go away with time.
func mayPass(swap *v1alpha1.VolumeSwap) bool {
	outcome := swap.Outcome()
	if outcome.Reason == reasons.NoSnapshots {
		return !step.Unimplemented(outcome.Message)
	}
	passing := []string{reasons.Deadline, reasons.Driver, reasons.Quota, reasons.Budget, reasons.NoNode, reasons.Unsure, reasons.Busy, reasons.Mover}
	return slices.Contains(passing, outcome.Reason)
}
