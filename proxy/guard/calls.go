package guard

import (
	"maps"
	"sync"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// calls knows which stages, publishes and attaches of this process may still be running.
// It is only ever a reason to keep a hold longer than the mount table alone would.
type calls struct {
	// remember keeps the outcome of mount calls, for the sweep.
	remember bool

	mu    sync.Mutex
	paths map[pathKey]*pathCalls
	count uint64
}

type pathKey struct {
	kind               v1alpha1.HoldKind
	volume, node, path string
}

type pathCalls struct {
	running int
	// number tells this path's latest call from earlier ones.
	number uint64
	// settled is true if no call for this path can be running in the driver.
	settled bool
	// lost is when a call last ended here with no final word.
	lost time.Time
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
	if p.running == 0 && (!c.remember || key.kind != v1alpha1.MountHold) {
		delete(c.paths, key)
	}
}

func (c *calls) begin(u use) {
	c.with(u, func(p *pathCalls) {
		c.count++
		p.running, p.number = p.running+1, c.count
	})
}

func (c *calls) end(u use) { c.with(u, func(p *pathCalls) { p.running-- }) }

func (c *calls) succeed(u use) { c.with(u, func(p *pathCalls) { p.settled = true }) }

// lose notes a call that ended here without a final word from the driver.
func (c *calls) lose(u use) {
	c.with(u, func(p *pathCalls) { p.settled, p.lost = false, time.Now() })
}

// fail notes a final error. It says nothing of an earlier call, which the driver may be busy with.
func (c *calls) fail(u use, first bool) {
	c.with(u, func(p *pathCalls) { p.settled = p.settled || (first && p.lost.IsZero()) })
}

// idle tells whether no call runs for the path, and gives the mark for settle.
func (c *calls) idle(u use) (mark uint64, idle bool) {
	c.with(u, func(p *pathCalls) { mark, idle = p.number, p.running == 0 })
	return mark, idle
}

// settle notes that the calls so far have ended in the driver, unless another call began after mark was taken.
func (c *calls) settle(u use, mark uint64) {
	c.with(u, func(p *pathCalls) { p.settled = p.settled || p.number == mark })
}

// over tells whether every call that admission let through has ended in the driver. Where the end
// was not seen, only a new driver process or the grace period says so.
func (c *calls) over(u use, admission v1alpha1.Admission, driverRun string, grace time.Duration) (over bool) {
	c.with(u, func(p *pathCalls) {
		restarted := driverRun != "" && admission.DriverRun != "" && driverRun != admission.DriverRun
		expired := time.Since(admission.Time.Time) > grace && time.Since(p.lost) > grace
		over = p.running == 0 && (p.settled || restarted || expired)
	})
	return over
}

// mark is the number of the latest call.
func (c *calls) mark() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count
}

// forget drops what is known of the paths that no hold listed, unless their calls began after mark.
func (c *calls) forget(listed map[pathKey]bool, mark uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.paths, func(key pathKey, p *pathCalls) bool { return p.running == 0 && p.number <= mark && !listed[key] })
}
