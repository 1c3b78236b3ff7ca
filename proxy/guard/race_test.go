package guard_test

import (
	"context"
	"os"
	"runtime/pprof"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// withoutLedger runs during while the ledger file is away.
func withoutLedger(t *testing.T, files *rig.Files, during func()) {
	t.Helper()
	rig.OK(t, os.Rename(files.LedgerPath, files.LedgerPath+".away"))
	during()
	rig.OK(t, os.Rename(files.LedgerPath+".away", files.LedgerPath))
}

// abandon starts a call, runs meanwhile, and gives up on the call once the driver has it.
func abandon(t *testing.T, node *rig.Proxy, method string, call func(rig.Caller) error, meanwhile func()) {
	t.Helper()
	entered, _ := node.Driver.Stall(method)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := background(func() error { return call(node.Until(ctx)) })
	meanwhile()
	<-entered
	cancel()
	rig.Fails(t, <-done, codes.Canceled)
}

func publishAt(target string) func(rig.Caller) error {
	return func(c rig.Caller) error { return c.Publish(volume, target) }
}

// It is not parallel, so that the goroutine that it waits for is its own.
func TestDriverRestartWhileHoldIsStoredDoesNotEndCall(t *testing.T) {
	files := rig.NewFiles(t)
	a, b := files.Proxy("a"), files.Proxy("b")
	lock := rig.Must(os.Open(files.LedgerPath))(t)
	rig.OK(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	abandon(t, a, "NodePublishVolume", publishAt(a.Driver.Node.Target("pod", "pv")), func() {
		a.Await(func() error {
			var stacks strings.Builder
			rig.OK(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
			return rig.Is("the call waits for the ledger", strings.Contains(stacks.String(), "(*Ledger).Take"), true)
		})
		a.Driver.Stop()
		a.Driver.Start()
		a.Await(a.Probe)
		rig.OK(t, lock.Close())
	})
	sweeping(a)
	refused(t, b.Publish(volume, "/target"), "a")
}

func TestGraceBeginsAnewWithTheProxy(t *testing.T) {
	files, a, b := twoNodes(t)
	// The last proxy may have stored this, been frozen for long, and forwarded the call just before it died.
	key := ledger.HoldKey{Volume: volumes.Volume{Driver: rig.DriverName, ID: volume}, Kind: v1alpha1.MountHold}
	old := v1alpha1.Admission{Path: a.Driver.Node.Target("pod", "pv"), Token: "old", Time: metav1.NewTime(time.Now().Add(-200 * time.Hour))}
	rig.Must(files.Ledger.Take(t.Context(), key, "a", old))(t)
	sweeping(a)
	refused(t, b.Publish(volume, "/target"), "a")
}

func TestRepeatWithoutLedgerDoesNotRaceAnUndo(t *testing.T) {
	files, a, _ := twoNodes(t)
	sweeping(a)
	target := a.Driver.Node.Target("pod", "pv")
	turnedAway := func() { rig.Fails(t, a.Publish(volume, target), codes.Unavailable, "store the hold") }
	rig.OK(t, a.Publish(volume, target))
	abandon(t, a, "NodeUnpublishVolume", func(c rig.Caller) error { return c.Unpublish(volume, target) }, func() {
		a.Await(func() error { return rig.Is("unpublishes", len(a.Driver.Requests("NodeUnpublishVolume")), 1) })
		withoutLedger(t, files, turnedAway)
	})
	awaitSweep(a)
	withoutLedger(t, files, turnedAway) // the driver may still be at it

	rig.OK(t, a.Publish(volume, target))
	withoutLedger(t, files, func() { rig.OK(t, a.Publish(volume, target)) })
}

func TestSweepWaitsForRepeatThatLedgerNeverSaw(t *testing.T) {
	for name, mount := range map[string]func(a *rig.Proxy, target string) error{
		"the hold names an earlier driver": func(a *rig.Proxy, target string) error {
			err := a.Publish(volume, target)
			a.Driver.Stop()
			a.Driver.Start()
			a.Await(a.Probe)
			return err
		},
		"the mount is adopted afterwards": func(a *rig.Proxy, target string) error { return a.Driver.Node.Mount(volume, target) },
	} {
		t.Run(name, func(t *testing.T) {
			files, a, b := twoNodes(t)
			sweeping(a)
			target := a.Driver.Node.Target("pod", "pv")
			rig.OK(t, mount(a, target))
			withoutLedger(t, files, func() { abandon(t, a, "NodePublishVolume", publishAt(target), func() {}) })
			awaitSweep(a)
			files.Add(rig.PV("pv", rig.DriverName, volume, nil, corev1.ReadWriteOnce)) // only now can it be adopted
			a.Await(func() error { return rig.Is("holds", holds(t, files), 1) })
			rig.OK(t, a.Driver.Node.Unmount(target))
			awaitSweep(a)
			refused(t, b.Publish(volume, "/target"), "a")
		})
	}
}

func TestSweepSparesRepeatThatBeginsWhileItReads(t *testing.T) {
	files, a, b := twoNodes(t)
	sweeping(a)
	node := a.Driver.Node
	target, empty := node.Target("pod", "pv"), rig.Must(os.ReadFile(node.MountTable))(t)
	rig.OK(t, a.Publish(volume, target))
	awaitSweep(a)

	// A pipe in place of the mount table stops the sweep as it reads that.
	pipe := node.MountTable + ".pipe"
	rig.OK(t, syscall.Mkfifo(pipe, 0o600))
	rig.OK(t, os.Symlink(pipe, pipe+".link"))
	rig.OK(t, os.Rename(pipe+".link", node.MountTable))
	table := rig.Must(os.OpenFile(pipe, os.O_WRONLY, 0))(t)
	defer table.Close()
	rig.OK(t, node.Mount(volume, target)) // for all later readers

	entered, finish := a.Driver.Stall("NodePublishVolume")
	var done <-chan error
	withoutLedger(t, files, func() {
		done = background(func() error { return a.Publish(volume, target) })
		<-entered
	})
	rig.OK(t, node.Unmount(target))
	rig.Must(table.Write(empty))(t)
	rig.OK(t, table.Close())
	awaitSweep(a)
	refused(t, b.Publish(volume, "/target"), "a")
	finish()
	rig.OK(t, <-done)
}

func TestUndoThatOvertakesReplyDoesNotTurnSweepOff(t *testing.T) {
	files, a, _ := twoNodes(t)
	sweeping(a, "--call-grace=0")
	target := a.Driver.Node.Target("pod", "pv")
	a.Driver.On("NodePublishVolume", func(context.Context, proto.Message) (proto.Message, error) {
		if err := a.Driver.Node.Mount(volume, target); err != nil {
			return nil, err
		}
		return &emptypb.Empty{}, a.Unpublish(volume, target)
	})
	rig.Fails(t, a.Publish(volume, target), codes.Aborted, "try again")
	rig.OK(t, rig.Is("sweep_enabled", a.Metric("csi_ordinal_sweep_enabled"), 1))
	awaitSweep(a)
	rig.OK(t, rig.Is("holds", holds(t, files), 0))
}
