package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// host is one proxy process and its driver: a node's, or the attacher's.
type host struct {
	run    *run
	name   string
	socket string
	args   []string
	driver *driver
	conn   *grpc.ClientConn
	// proxy belongs to whoever strikes this host.
	proxy   *process.Process
	strikes []strike

	mu      sync.Mutex
	waiting context.Context
	giveUp  context.CancelFunc
}

// strike is a fault of a whole host. It lasts about as long as given, and is over when it returns.
type strike func(length time.Duration) error

func startHost(r *run, name string, isNode bool) *host {
	h := &host{run: r, name: name, socket: filepath.Join(rig.Dir(r.t), "proxy.sock")}
	h.waiting, h.giveUp = context.WithCancel(context.Background())
	h.driver = startDriver(r, h.sweeps)
	h.args, h.strikes = r.ledger.join(h)
	h.strikes = append(h.strikes, h.kill, h.freeze, h.restartDriver)
	h.args = append(h.args, "--listen="+h.socket, "--csi-address="+h.driver.Socket, "--mount-table="+h.driver.Node.MountTable,
		"--http-endpoint=127.0.0.1:0", "--hold-wait=20ms", "--max-waiting=3", "--call-grace="+callGrace.String())
	if isNode {
		h.args = append(h.args, "--node-name="+name, "--kubelet-dir="+r.kubeletDir)
	}
	rig.OK(r.t, h.start())
	r.t.Cleanup(func() { _ = r.fail(h.end()) })
	// A call waits for a proxy that is down, so that an outage does not pad the count of operations.
	h.conn = rig.Dial(r.t, h.socket, grpc.WithDefaultCallOptions(grpc.WaitForReady(true)), grpc.WithConnectParams(grpc.ConnectParams{
		Backoff: backoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1, MaxDelay: 10 * time.Millisecond}, MinConnectTimeout: time.Minute,
	}))
	return h
}

// start tries again, as kubelet would, when the proxy ends because it cannot get at the ledger file.
func (h *host) start() error {
	for {
		proxy, err := process.Start(context.Background(), h.socket, h.run.program, h.args...)
		if err == nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.proxy = proxy
			return nil
		} else if !strings.Contains(err.Error(), "ledger file") || !strings.Contains(err.Error(), context.DeadlineExceeded.Error()) {
			return err
		}
	}
}

// end kills the proxy, and reports what a restart would hide.
func (h *host) end() error {
	h.proxy.Kill()
	if err := h.proxy.Stop(); err == nil || !strings.Contains(err.Error(), "signal: killed") {
		return errors.Join(fmt.Errorf("the proxy of %s had ended by itself", h.name), err)
	}
	for _, alarm := range []string{"DATA RACE", "SweepOff", "SecondMount"} {
		if _, rest, found := strings.Cut(h.proxy.Output(), alarm); found && h.run.bug == "" {
			return fmt.Errorf("the proxy of %s logged %s%.2000s", h.name, alarm, rest)
		}
	}
	return nil
}

func (h *host) sweeps(ctx context.Context) (int, error) {
	h.mu.Lock()
	proxy := h.proxy
	h.mu.Unlock()
	page, err := proxy.Metrics(ctx)
	return int(rig.Sum(page, "csi_ordinal_sweeps_total")), err
}

// callers is the context of the calls to this host.
func (h *host) callers() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.waiting
}

// callersGiveUp ends the calls that are under way, as their deadlines would.
func (h *host) callersGiveUp() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.giveUp()
	h.waiting, h.giveUp = context.WithCancel(context.Background())
}

// suffer goes through the host's strikes, in a new order each time, until ctx ends.
func (h *host) suffer(ctx context.Context, rng *rand.Rand) {
	for {
		for _, i := range rng.Perm(len(h.strikes)) {
			// Strikes also wait for progress, or a slow machine would do nothing but recover from them.
			enough := h.run.counts.get(admission) + 15
			pause(ctx, between(rng, 0, chaos.Size(2*time.Second, 4*time.Second)))
			for ctx.Err() == nil && h.run.counts.get(admission) < enough {
				pause(ctx, 50*time.Millisecond)
			}
			if ctx.Err() != nil {
				return
			}
			if h.run.fail(h.strikes[i](between(rng, 20*time.Millisecond, 500*time.Millisecond))) != nil {
				return
			}
		}
	}
}

func (h *host) kill(length time.Duration) error {
	if err := h.end(); err != nil {
		return err
	}
	h.run.counts.add(killed)
	time.Sleep(length / 10)
	return h.start()
}

// freeze has the callers give up halfway, so that their calls and their retries meet in the proxy when it thaws.
func (h *host) freeze(length time.Duration) error {
	if err := h.stop(); err != nil {
		return err
	}
	h.run.counts.add(frozen)
	return h.thawAfter(length)
}

// stop returns once the kernel shows the process as stopped.
func (h *host) stop() error {
	if err := h.proxy.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", h.proxy.PID()))
		if err != nil || bytes.Contains(stat, []byte(") T ")) {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

func (h *host) thawAfter(length time.Duration) error {
	time.Sleep(length / 2)
	h.callersGiveUp()
	time.Sleep(length / 2)
	return h.proxy.Signal(syscall.SIGCONT)
}

// restartDriver stops the proxy meanwhile, so that calls which began under one driver reach the next.
func (h *host) restartDriver(time.Duration) error {
	if err := h.stop(); err != nil {
		return err
	}
	h.driver.restart()
	h.run.counts.add(driverRestarted)
	return h.proxy.Signal(syscall.SIGCONT)
}
