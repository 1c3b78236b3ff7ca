package swap

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// startingTime is how long a member that has its new volumes still counts as stopped, unless it is Ready sooner.
const startingTime = 30 * time.Second

// spread is the time over which as many turns begin as may run at once.
const spread = time.Second

// turns bounds how many members swaps keep stopped at once. Other swaps wait before Stop, first come first served.
// One namespace never gets the last place, so that it cannot shut out all others.
type turns struct {
	most int

	mu      sync.Mutex
	holders map[types.NamespacedName]turn
	queue   []turn
	// nextStart is the earliest moment at which another turn begins.
	nextStart time.Time
}

type turn struct {
	swap    types.NamespacedName
	members int
	// until is when a swap that is stuck stops counting. It is zero for a swap that has stopped nobody yet.
	until time.Time
}

func newTurns(most int) *turns {
	return &turns{most: most, holders: map[types.NamespacedName]turn{}}
}

func (t *turns) perNamespace() int { return max(1, t.most-1) }

// take gives the swap its turn to stop these many members, or puts it in the queue.
// A swap with more members than a namespace may stop counts as that many.
func (t *turns) take(swap types.NamespacedName, members int, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, holds := t.holders[swap]; holds {
		return true
	}
	own := turn{swap: swap, members: min(members, t.perNamespace())}
	if !slices.ContainsFunc(t.queue, own.same) {
		t.queue = append(t.queue, own)
	}
	if !t.isNext(swap, now) {
		return false
	}
	t.queue, t.holders[swap] = slices.DeleteFunc(t.queue, own.same), own
	return true
}

// stagger returns how long a swap that has its turn waits before it begins. Swaps that stop their members at the same
// moment compete for the API server at every step, and so keep them down for longer.
func (t *turns) stagger(now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait := min(max(0, t.nextStart.Sub(now)), spread)
	t.nextStart = now.Add(wait + spread/time.Duration(t.most))
	return wait
}

func (a turn) same(b turn) bool { return a.swap == b.swap }

// due tells whether take would succeed for a swap in the queue.
func (t *turns) due(swap types.NamespacedName, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.isNext(swap, now)
}

func (t *turns) isNext(swap types.NamespacedName, now time.Time) bool {
	stopped, inNamespace := 0, map[string]int{}
	count := func(one turn) {
		stopped += one.members
		inNamespace[one.swap.Namespace] += one.members
	}
	for _, holder := range t.holders {
		if holder.until.IsZero() || now.Before(holder.until) {
			count(holder)
		}
	}
	full := map[string]bool{}
	for _, next := range t.queue {
		namespace := next.swap.Namespace
		switch {
		case full[namespace] || inNamespace[namespace]+next.members > t.perNamespace():
			full[namespace] = true
		case stopped+next.members > t.most:
			return false
		case next.swap == swap:
			return true
		default:
			count(next)
		}
	}
	return false
}

// follow brings a swap's turn into line with its status. status is nil for a swap that has gone.
func (t *turns) follow(swap types.NamespacedName, status *v1alpha1.SwapStatus) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if status == nil || !queued(status) {
		t.queue = slices.DeleteFunc(t.queue, turn{swap: swap}.same)
	}
	if status == nil || status.Stopped == nil || status.Deadline == nil || status.Step == v1alpha1.StepDone {
		delete(t.holders, swap)
		return
	}
	holder := turn{swap: swap, members: min(len(status.Members), t.perNamespace()), until: status.Deadline.Time}
	if status.Switched != nil {
		holder.until = status.Switched.Add(startingTime)
	}
	t.holders[swap] = holder
}

// queued tells whether a swap waits for its turn. It has no deadline meanwhile.
func queued(status *v1alpha1.SwapStatus) bool {
	return status.Step == v1alpha1.StepStop && status.Deadline == nil
}
