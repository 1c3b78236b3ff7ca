package guard

import (
	"maps"
	"sync"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
)

// calls knows which stages, publishes and attaches of this process, and which undo calls, may still be running.
//
// The invariant: a hold may end only when no call that it admitted can still make a mount. The mount table cannot show
// that, since a call whose caller has given up may go on in the driver, and mount later. So a path counts as settled
// only on evidence: a later call or undo for it was confirmed, or its only call failed for good. Without such evidence,
// over waits for a new driver process or for the grace period. All of this only ever keeps a hold longer than the
// mount table alone would.
type calls struct {
	// remember keeps the outcome of mount calls, for the sweep.
	remember bool
	// grace is how long a call whose end was not seen is taken to be running.
	grace time.Duration
	// started is the latest moment at which an earlier process can have forwarded a call.
	started time.Time

	mu    sync.Mutex
	paths map[pathKey]*pathCalls
	now   mark
}

// mark is a point in the order of this process's calls.
type mark uint64

type pathKey struct {
	kind               v1alpha1.HoldKind
	volume, node, path string
}

type pathCalls struct {
	running, undoing int
	// touched is when a call last began or ended, and undone when an undo call last began.
	touched, undone mark
	// settled is true if no call for this path can be running in the driver.
	settled bool
	lost    lostCall
	// undoLost is true while an undo call that got no final word may yet unmount the path.
	undoLost bool
}

// lostCall is the last call that ended here with no final word. It is zero if there was none.
type lostCall struct {
	mark      mark
	time      time.Time
	driverRun string
}

func keyOf(u use) pathKey {
	return pathKey{kind: u.key.Kind, volume: u.key.ID, node: u.node, path: u.path}
}

// with runs change under the lock, and then forgets the path unless something needs it.
func (c *calls) with(u use, change func(*pathCalls)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paths == nil {
		c.paths = map[pathKey]*pathCalls{}
	}
	key := keyOf(u)
	p := c.paths[key]
	if p == nil {
		p = &pathCalls{}
		c.paths[key] = p
	}
	change(p)
	if p.running+p.undoing == 0 && (!c.remember || key.kind != v1alpha1.MountHold) {
		delete(c.paths, key)
	}
}

// tick needs the lock.
func (c *calls) tick() mark {
	c.now++
	return c.now
}

func (c *calls) mark() mark {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *calls) begin(u use) (began mark) {
	c.with(u, func(p *pathCalls) {
		began = c.tick()
		p.running, p.touched = p.running+1, began
	})
	return began
}

func (c *calls) end(u use) {
	c.with(u, func(p *pathCalls) { p.running, p.touched = p.running-1, c.tick() })
}

// succeed notes a confirmed call. It ends those that were given up on before it began.
func (c *calls) succeed(u use, began mark) {
	c.with(u, func(p *pathCalls) {
		p.settled = p.settled || p.lost.mark < began
		p.undoLost = p.undoLost && p.undone > began
	})
}

// lose notes a call that ended here without a final word. driverRun is the latest driver that can have it.
func (c *calls) lose(u use, driverRun string) {
	c.with(u, func(p *pathCalls) {
		p.settled, p.lost = false, lostCall{mark: c.tick(), time: time.Now(), driverRun: driverRun}
	})
}

// fail notes a final error. It says nothing of an earlier call, which the driver may be busy with.
func (c *calls) fail(u use, first bool) {
	c.with(u, func(p *pathCalls) { p.settled = p.settled || (first && p.lost.mark == 0) })
}

// undo forwards an undo call. idle is false if a call that was running by then may mount after it.
func (c *calls) undo(u use, forward func() error) (idle bool, err error) {
	var began mark
	c.with(u, func(p *pathCalls) {
		began, idle = c.tick(), p.running == 0
		p.undoing, p.undone = p.undoing+1, began
	})
	err = forward()
	c.with(u, func(p *pathCalls) {
		p.undoing--
		p.undoLost = rule.MayBeRunning(err) || (p.undoLost && err != nil)
		p.settled = p.settled || (err == nil && idle && p.touched < began)
	})
	return idle, err
}

// mayUnmount tells whether an undo call may yet unmount the path.
func (c *calls) mayUnmount(u use) (may bool) {
	c.with(u, func(p *pathCalls) { may = p.undoing > 0 || p.undoLost })
	return may
}

// undoneSince tells whether an undo call for the path began after since.
func (c *calls) undoneSince(u use, since mark) (undone bool) {
	c.with(u, func(p *pathCalls) { undone = p.undone > since })
	return undone
}

// quietSince tells whether no call has run for the path after since.
func (c *calls) quietSince(u use, since mark) (quiet bool) {
	c.with(u, func(p *pathCalls) { quiet = p.running == 0 && p.touched <= since })
	return quiet
}

// adopted notes that the call which made a mount has done its work. That says nothing of a repeat that was lost.
func (c *calls) adopted(u use, since mark) {
	c.with(u, func(p *pathCalls) { p.settled = p.settled || (p.touched <= since && p.lost.mark == 0) })
}

// over tells whether every call that admission let through has ended in the driver. Where the end
// was not seen, only a new driver process or the grace period says so.
func (c *calls) over(u use, admission v1alpha1.Admission, driverRun string) (over bool) {
	c.with(u, func(p *pathCalls) {
		restarted := driverRun != "" && admission.DriverRun != "" && driverRun != admission.DriverRun && driverRun != p.lost.driverRun
		expired := min(time.Since(admission.Time.Time), time.Since(p.lost.time), time.Since(c.started)) > c.grace
		over = p.running == 0 && (p.settled || restarted || expired)
	})
	return over
}

// forget drops what is known of the paths that no hold listed, unless a call may have run after since.
func (c *calls) forget(listed map[pathKey]bool, since mark) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.paths, func(key pathKey, p *pathCalls) bool {
		return !listed[key] && p.running+p.undoing == 0 && p.touched <= since && (p.settled || time.Since(p.lost.time) > c.grace)
	})
}
