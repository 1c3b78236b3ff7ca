package guard

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

var builder process.Builder

func TestMain(m *testing.M) {
	code := m.Run()
	_ = builder.Remove() // only temporary files are at stake
	os.Exit(code)
}

var volumes = []volume{
	{id: "staged-0", staged: true}, {id: "staged-1", staged: true}, {id: "staged-2", staged: true}, {id: "staged-3", staged: true},
	{id: "plain-0"}, {id: "plain-1"}, {id: "plain-2"},
	{id: "attached-0", attached: true}, {id: "attached-1", attached: true},
}

// pv lets the sweep adopt the volume's mounts.
func (v volume) pv() *corev1.PersistentVolume {
	return rig.PV(v.id, rig.DriverName, v.id, nil, corev1.ReadWriteOnce)
}

// faultyLedger is what differs between the two ledgers.
type faultyLedger interface {
	// join returns the flags by which a host reaches the ledger, and the ways in which that fails.
	join(h *host) (flags []string, strikes []strike)
	// faults lists what must have happened by the end of a run.
	faults() []fault
	// calm ends the faults, and returns once no write is held back.
	calm()
	holds(ctx context.Context) ([]*v1alpha1.VolumeHold, error)
}

// run is one cluster, and all that is noted of it.
type run struct {
	t          *testing.T
	rng        *rand.Rand
	program    string
	bug        string
	ledger     faultyLedger
	kubeletDir string
	hosts      []*host
	kubelets   []*kubelet

	history *history
	log     *mountLog
	counts  counts
}

// evidence is where a failed run leaves its files.
var evidence = os.TempDir()

// inMemory moves the test's temporary files off the disk, if it can. No machine loses power here,
// so waiting for a disk would only leave less time for calls.
func inMemory(t *testing.T) {
	if folder, err := os.MkdirTemp("/dev/shm", "guard"); err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(folder) })
		t.Setenv("TMPDIR", folder)
	}
}

func startRun(t *testing.T, bug process.Bug, newLedger func(*run) faultyLedger) *run {
	t.Helper()
	r := &run{t: t, rng: chaos.Rand(t), bug: bug.Name, log: newMountLog(), history: &history{}}
	r.program = rig.Must(builder.BuildWith(t.Context(), "cmd/ordinal-proxy", bug))(t)
	inMemory(t)
	r.ledger = newLedger(r)
	r.kubeletDir = rig.StartDriver(t, rig.DriverName).Node.KubeletDir
	for node := range nodes {
		r.hosts = append(r.hosts, startHost(r, nodeName(node), true))
	}
	attacher := startHost(r, "attacher", false)
	for _, v := range volumes {
		for node, h := range r.hosts {
			if v.attached {
				h = attacher
			}
			r.kubelets = append(r.kubelets, &kubelet{run: r, host: h, volume: v, node: node})
		}
	}
	r.hosts = append(r.hosts, attacher)
	r.history.began = time.Now()
	return r
}

// fail ends the run if there is an error. Any goroutine may call it.
func (r *run) fail(err error) error {
	if err != nil {
		r.t.Error(err)
	}
	return err
}

// until makes calls and faults until reached says that there have been enough. The limit is for a run that gets nowhere.
func (r *run) until(limit time.Duration, reached func() bool) {
	ctx, stop := context.WithTimeout(r.t.Context(), limit)
	defer stop()
	var workers sync.WaitGroup
	for _, k := range r.kubelets {
		rng := chaos.Fork(r.rng)
		workers.Go(func() { k.work(ctx, rng) })
	}
	for _, h := range r.hosts {
		rng := chaos.Fork(r.rng)
		workers.Go(func() { h.suffer(ctx, rng) })
	}
	for told := time.Now(); ctx.Err() == nil && !r.t.Failed() && !reached(); {
		if pause(ctx, 100*time.Millisecond); time.Since(told) > time.Minute {
			r.t.Logf("so far: %v", &r.counts)
			told = time.Now()
		}
	}
	stop()
	workers.Wait()
	r.ledger.calm()
	rig.Eventually(r.t, r.unmountAll)
}

// unmountAll tells no proxy, so that it is left to the sweeps to end the holds.
func (r *run) unmountAll() error {
	for _, k := range r.kubelets {
		for slot := range slots {
			if !k.vanish(slot) {
				return fmt.Errorf("the driver is still busy with %s", k.place(slot))
			}
		}
	}
	return nil
}

// awaitNoHolds sends a detach for each Attach hold: no sweep ends those, and this cluster has no controller.
func (r *run) awaitNoHolds() {
	rig.Eventually(r.t, func() error {
		holds, err := r.ledger.holds(r.t.Context())
		for _, hold := range holds {
			for _, k := range r.kubelets {
				if k.volume.attached && k.volume.id == hold.Spec.VolumeID && nodeName(k.node) == hold.Spec.Node {
					k.call(order{place: k.place(0), verb: undo}, time.Minute)
				}
			}
			err = fmt.Errorf("%d holds are left over, such as %+v", len(holds), hold.Spec)
		}
		return err
	})
}

// prove runs the real proxy until it has made that many operations and met every fault.
func prove(t *testing.T, operations int, newLedger func(*run) faultyLedger) {
	r := startRun(t, process.Bug{}, newLedger)
	goals := map[count]int{operation: operations, admission: operations / 20, refusal: operations / 20, handover: operations / 100}
	for _, name := range append(r.ledger.faults(), skippedUndo, refusedUndos,
		killed, frozen, driverRestarted, driverFailed, driverDropped, driverLate, lateMount, lateUnmount, sweepRaced, ledgerCut) {
		goals[name] = chaos.Size(1, 10)
	}
	defer func() {
		if t.Failed() {
			r.saveEvidence()
		}
	}()
	r.until(chaos.Size(5*time.Minute, time.Hour), func() bool { return r.log.secondWriter() != nil || r.counts.lacks(goals) == nil })
	took := r.history.now()

	if second := r.log.secondWriter(); second != nil {
		t.Errorf("the drivers' log has a second writer: %v", second)
	}
	if result := check(r.history.snapshot()); result != porcupine.Ok {
		t.Errorf("porcupine finds the history %s", result)
	}
	if short := r.counts.lacks(goals); short != nil && !t.Failed() {
		t.Errorf("the run ended with too few %q: %v", short, &r.counts)
	}
	if !t.Failed() {
		r.awaitNoHolds()
		chaos.Report(t, "no second writer in %v, and no hold left %v later: %v", took.Round(time.Second), (r.history.now() - took).Round(time.Second), &r.counts)
	}
}

// saveEvidence writes the history, the drivers' log, the proxies' logs and a picture of each volume that a checker rejects.
func (r *run) saveEvidence() {
	folder := rig.Must(os.MkdirTemp(evidence, "guard-history-"))(r.t)
	r.t.Logf("the history, the logs and porcupine's pictures are in %s", folder)
	var calls, changes strings.Builder
	byVolume := map[string][]call{}
	for _, c := range r.history.snapshot() {
		fmt.Fprintf(&calls, "%v to %v %v\n", c.start, c.end, c)
		byVolume[c.volume.id] = append(byVolume[c.volume.id], c)
	}
	for _, c := range r.log.snapshot() {
		fmt.Fprintln(&changes, c)
	}
	files := map[string]string{"history.txt": fmt.Sprintln("from", r.history.began) + calls.String(), "mounts.txt": changes.String()}
	for _, h := range r.hosts {
		files[h.name+".log"] = h.proxy.Output()
	}
	for name, text := range files {
		rig.OK(r.t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	second := r.log.secondWriter()
	for id, calls := range byVolume {
		result, info := porcupine.CheckOperationsVerbose(oneHolder, operations(calls), checkTime)
		if result != porcupine.Ok || (second != nil && second.volume.id == id) {
			rig.OK(r.t, porcupine.VisualizePath(oneHolder, info, filepath.Join(folder, id+".html")))
		}
	}
}

func between(rng *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(rng.Int64N(int64(most-least)))
}

// pause paces the calls and the faults. No check depends on it.
func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
