package guard

import (
	"context"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// callGrace is the proxies' --call-grace. The driver abandons a call after half of it.
const callGrace = 2 * time.Second

// driver mounts whatever it is asked to, so only the guard keeps nodes apart. It keeps just the two
// promises that the guard needs of a driver: the calls for one path take effect one at a time and
// in order, and none runs for longer than the grace period.
type driver struct {
	*rig.Driver
	run *run
	// sweeps reads how many sweeps the proxy in front has made.
	sweeps func(context.Context) (int, error)

	mu       sync.Mutex
	places   map[place]placeState
	restarts int
	// cold is how many more mounts are late because the driver has just started.
	cold int
}

type placeState struct {
	mounted, busy bool
	latest        int
}

func startDriver(r *run, sweeps func(context.Context) (int, error)) *driver {
	d := &driver{Driver: rig.StartDriver(r.t, rig.DriverName), run: r, sweeps: sweeps, places: map[place]placeState{}}
	// As in a cluster, a volume has the same paths on every node. The mount tables are apart.
	d.Node.KubeletDir = r.kubeletDir
	rig.OK(r.t, d.Node.Unmount(""))
	for _, method := range []string{
		"NodeStageVolume", "NodeUnstageVolume", "NodePublishVolume", "NodeUnpublishVolume", "NodeGetVolumeStats",
		"ControllerPublishVolume", "ControllerUnpublishVolume",
	} {
		d.On(method, func(ctx context.Context, _ proto.Message) (proto.Message, error) {
			return &emptypb.Empty{}, d.answer(ctx)
		})
	}
	return d
}

func (d *driver) pathOf(p place) string {
	if p.slot == 0 {
		return d.Node.Staging(p.volume.id)
	}
	return d.Node.Target(fmt.Sprint("pod-", p.slot), p.volume.id)
}

// restart ends the calls that are running, as the end of a process does.
func (d *driver) restart() {
	d.Stop()
	d.mu.Lock()
	d.restarts, d.cold = d.restarts+1, 2
	d.mu.Unlock()
	d.Start()
}

func (d *driver) state(p place) placeState {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.places[p]
}

func (d *driver) answer(ctx context.Context) error {
	o, err := d.run.history.orderOf(ctx)
	switch {
	case err != nil:
		return d.run.fail(err)
	case o.verb == look && d.state(o.place).mounted:
		return nil
	case o.verb == look:
		return status.Error(codes.NotFound, "not mounted")
	}
	if err := d.work(ctx, o); err != nil {
		return err
	}
	switch o.fault {
	case driverDropped:
		d.run.counts.add(driverDropped)
		<-giveUpAfter(ctx, o, o.delay/4)
		return ctx.Err()
	case driverLate:
		d.run.counts.add(driverLate)
		time.Sleep(o.delay)
	case driverFailed:
		d.run.counts.add(driverFailed)
		return status.Error(codes.Internal, "it went wrong halfway")
	}
	return nil
}

func giveUpAfter(ctx context.Context, o order, delay time.Duration) <-chan struct{} {
	time.AfterFunc(delay, o.giveUp)
	return ctx.Done()
}

// work does what the call asks for, with the faults that come before its effect.
func (d *driver) work(ctx context.Context, o order) error {
	attended := time.Now() // when the proxy was last seen to wait for this call
	restarts, err := d.enter(ctx, &o)
	if err != nil {
		return err
	}
	defer d.leave(o)
	happened := false
	switch {
	case o.fault == driverFailed && o.delay%2 == 0:
		d.run.counts.add(driverFailed)
		return status.Error(codes.InvalidArgument, "it was turned down")
	case o.fault == lateMount || o.fault == lateUnmount:
		<-giveUpAfter(ctx, o, 0)
		time.Sleep(o.delay)
		happened = true
	case o.fault == sweepRaced:
		happened = d.awaitSweep(ctx)
		attended = time.Now()
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if restarts != d.restarts || time.Since(attended) > callGrace/2 {
		return status.Error(codes.DeadlineExceeded, "the call was abandoned")
	}
	if d.set(o.place, o.verb == mount) && happened {
		d.run.counts.add(o.fault)
	}
	return nil
}

// awaitSweep tells whether the proxy made a whole sweep while it waited for this call.
func (d *driver) awaitSweep(ctx context.Context) bool {
	before, err := d.sweeps(ctx)
	for now := before; err == nil && ctx.Err() == nil; now, err = d.sweeps(ctx) {
		if now >= before+2 { // the first may have begun earlier
			return true
		}
		pause(ctx, 80*time.Millisecond)
	}
	return false
}

func (d *driver) enter(ctx context.Context, o *order) (restarts int, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p := d.places[o.place]; !p.busy && p.latest <= o.number && ctx.Err() == nil {
		d.places[o.place] = placeState{mounted: p.mounted, busy: true, latest: o.number}
		if d.cold > 0 && o.verb == mount && o.fault == "" && !p.mounted {
			d.cold, o.fault = d.cold-1, lateMount
		}
		return d.restarts, nil
	}
	return 0, status.Error(codes.Aborted, "another call for this path is running, or has come since")
}

func (d *driver) leave(o order) {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := d.places[o.place]
	p.busy = false
	d.places[o.place] = p
}

// set needs the lock. It writes the log first, since a proxy may act on the mount table at once.
func (d *driver) set(at place, mounted bool) (changed bool) {
	p := d.places[at]
	if p.mounted == mounted {
		return false
	}
	p.mounted = mounted
	d.places[at] = p
	if d.run.log.add(change{place: at, mounted: mounted, at: d.run.history.now()}) {
		d.run.counts.add(handover)
	}
	switch {
	case at.volume.attached:
	case mounted:
		_ = d.run.fail(d.Node.Mount(at.volume.id, d.pathOf(at)))
	default:
		_ = d.run.fail(d.Node.Unmount(d.pathOf(at)))
	}
	return true
}
