package guard

import (
	"context"
	"math/rand/v2"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
)

// kubelet starts and stops pods with one volume on one node. For an attached volume it is the attacher.
type kubelet struct {
	run    *run
	host   *host
	volume volume
	node   int
	// owed marks the paths that may be mounted, and last is the outcome of each path's latest change.
	owed [slots]bool
	last [slots]outcome
}

func (k *kubelet) place(slot int) place { return place{volume: k.volume, node: k.node, slot: slot} }

// work gives each round a source of its own, so that its choices do not depend on how earlier ones went.
func (k *kubelet) work(ctx context.Context, source *rand.Rand) {
	for ctx.Err() == nil {
		rng := chaos.Fork(source)
		down := chaos.Fork(rng)
		k.setUp(rng)
		k.tearDown(down)
		pause(ctx, between(down, 0, 30*time.Millisecond))
	}
}

func (k *kubelet) setUp(rng *rand.Rand) {
	if (k.volume.staged || k.volume.attached) && !k.mount(rng, 0) {
		return
	}
	for range rng.IntN(4) { // a slot that comes up twice is a repeat
		slot := 1 + rng.IntN(slots-1)
		if k.volume.attached {
			slot = 0
		}
		if !k.mount(rng, slot) {
			return
		}
	}
}

func (k *kubelet) mount(rng *rand.Rand, slot int) bool {
	for range 1 + rng.IntN(2) {
		result := k.send(rng, mount, slot)
		if result != refused {
			k.owed[slot], k.last[slot] = true, result
		}
		if result == unknown {
			k.watch(rng, slot, between(rng, 0, 300*time.Millisecond))
		} else if rng.IntN(8) == 0 {
			k.watch(rng, slot, 0)
		}
		if result == done {
			return true
		}
		if result == refused && !k.owed[slot] && rng.IntN(2) == 0 && k.send(rng, undo, slot) == done {
			k.run.counts.add(refusedUndos)
		}
	}
	return false
}

// watch lets time pass, and meanwhile looks at the path. That is how the model learns of a late mount.
func (k *kubelet) watch(rng *rand.Rand, slot int, length time.Duration) {
	const gap = 20 * time.Millisecond
	rng = chaos.Fork(rng)
	for end := time.Now().Add(length); ; time.Sleep(gap) {
		if !k.volume.attached {
			k.send(rng, look, slot)
		}
		if time.Until(end) < gap {
			return
		}
	}
}

// tearDown unpublishes side by side, and unstages once no pod is left.
func (k *kubelet) tearDown(rng *rand.Rand) {
	var pods sync.WaitGroup
	for slot := 1; slot < slots; slot++ {
		own := chaos.Fork(rng)
		pods.Go(func() { k.unmount(own, slot) })
	}
	pods.Wait()
	if !k.owed[1] && !k.owed[2] {
		k.unmount(rng, 0)
	}
}

func (k *kubelet) unmount(rng *rand.Rand, slot int) {
	skip := rng.IntN(12) == 0 && !k.volume.attached
	switch {
	case !k.owed[slot]:
	case skip && k.last[slot] == done:
		if k.owed[slot] = !k.vanish(slot); !k.owed[slot] {
			k.run.counts.add(skippedUndo)
		}
	case skip: // kubelet has forgotten the call, and finds the path again in a later round
		k.watch(rng, slot, between(rng, 0, 300*time.Millisecond))
	default:
		for range 3 {
			if k.last[slot] = k.send(rng, undo, slot); k.last[slot] == done {
				k.owed[slot] = false
				return
			}
			k.watch(rng, slot, between(rng, 0, 50*time.Millisecond))
		}
	}
}

// vanish unmounts behind the proxy's back. It cannot while the driver is busy with the path.
func (k *kubelet) vanish(slot int) bool {
	o := order{place: k.place(slot), verb: vanish}
	result := unknown
	if k.host.driver.work(k.run.history.begin(context.Background(), &o), o) == nil {
		result = done
	}
	k.run.history.finish(o, result, 0, "")
	return result == done
}

// driverFaults has what the driver may do to a call, each once in a hundred calls for each time that it is listed.
var driverFaults = map[verb][]fault{
	mount: {lateMount, lateMount, lateMount, lateMount, driverDropped, driverDropped, driverLate, driverFailed, sweepRaced, sweepRaced, sweepRaced},
	undo:  {lateUnmount, lateUnmount, lateUnmount, lateUnmount, driverDropped, driverLate, driverFailed},
}

// send makes one call, with a deadline and a fault of the seed's choice.
func (k *kubelet) send(rng *rand.Rand, v verb, slot int) outcome {
	o := order{place: k.place(slot), verb: v, delay: between(rng, 20*time.Millisecond, 250*time.Millisecond)}
	if i := rng.IntN(100); i < len(driverFaults[v]) {
		o.fault = driverFaults[v][i]
	}
	patience := between(rng, time.Millisecond, 150*time.Millisecond)
	if rng.IntN(10) > 0 {
		patience = 5 * time.Second
	}
	if o.fault == sweepRaced && k.volume.attached {
		o.fault = "" // the attacher's proxy makes no sweeps
	} else if o.fault == sweepRaced {
		patience = time.Minute
	}
	return k.call(o, patience)
}

var namedHolder = regexp.MustCompile(`(?:held by node|node with ID) "n(\d)"`)

func (k *kubelet) call(o order, patience time.Duration) outcome {
	ctx, cancel := context.WithTimeout(k.host.callers(), patience)
	defer cancel()
	o.giveUp = cancel
	ctx = k.run.history.begin(ctx, &o)
	err := k.invoke(ctx, o)

	result, holder, remark := done, 0, ""
	if err != nil {
		result, remark = unknown, " ("+status.Code(err).String()+")"
	}
	if named := namedHolder.FindStringSubmatch(status.Convert(err).Message()); status.Code(err) == codes.FailedPrecondition && named != nil {
		holder, _ = strconv.Atoi(named[1])
		result, remark = refused, " for "+nodeName(holder)
	} else if status.Code(err) == codes.NotFound && o.verb == look {
		result, remark = absent, ""
	}
	if o.fault != "" {
		remark += "; chosen for " + string(o.fault)
	}
	k.run.history.finish(o, result, holder, remark)
	k.count(o.verb, result)
	return result
}

func (k *kubelet) count(v verb, result outcome) {
	if v == look {
		k.run.counts.add(sight)
		return
	}
	k.run.counts.add(operation)
	switch {
	case result == refused:
		k.run.counts.add(refusal)
	case result == unknown:
		k.run.counts.add(noAnswer)
	case v == mount:
		k.run.counts.add(admission)
	}
}

func (k *kubelet) invoke(ctx context.Context, o order) error {
	caller, path := rig.Call(ctx, k.host.conn), k.host.driver.pathOf(o.place)
	forth, back := caller.Publish, caller.Unpublish
	switch {
	case o.verb == look:
		_, err := csi.NewNodeClient(k.host.conn).NodeGetVolumeStats(ctx, &csi.NodeGetVolumeStatsRequest{VolumeId: k.volume.id, VolumePath: path})
		return err
	case k.volume.attached:
		forth, back, path = caller.Attach, caller.Detach, nodeName(k.node)
	case o.slot == 0:
		forth, back = caller.Stage, caller.Unstage
	}
	if o.verb == mount {
		return forth(k.volume.id, path)
	}
	return back(k.volume.id, path)
}
