package guard_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// sweeping restarts node with the sweep on. A restart makes one whole sweep before it listens.
func sweeping(node *rig.Proxy, args ...string) {
	node.Restart(append([]string{"--kubelet-dir=" + node.Driver.Node.KubeletDir, "--sweep-interval=20ms", "--call-grace=100h"}, args...)...)
}

// awaitSweep returns once a whole sweep has run since it was called.
func awaitSweep(node *rig.Proxy) {
	before := node.Metric("csi_ordinal_sweeps_total")
	node.Await(func() error {
		return rig.Is("swept twice more", node.Metric("csi_ordinal_sweeps_total") >= before+2, true)
	})
}

func TestSweepEndsHoldWhoseUndoNeverCame(t *testing.T) {
	_, a, b := twoNodes(t)
	sweeping(a)
	target := a.Driver.Node.Target("pod", "pv")
	rig.OK(t, a.Stage(volume, a.Driver.Node.Staging(volume)))
	awaitSweep(a)
	refused(t, b.Publish(volume, "/target"), "a") // this driver stages without a mount
	rig.OK(t, a.Publish(volume, target))
	awaitSweep(a)
	refused(t, b.Publish(volume, "/target"), "a")

	rig.OK(t, a.Unstage(volume, a.Driver.Node.Staging(volume)))
	rig.OK(t, a.Driver.Node.Unmount(target))
	awaitSweep(a)
	rig.OK(t, b.Publish(volume, "/target"))
	rig.OK(t, rig.Is("swept holds", a.Metric("csi_ordinal_swept_holds_total"), 1))
}

func TestReimagedNodeFreesWhatItHadStaged(t *testing.T) {
	_, a, b := twoNodes(t)
	node := a.Driver.Node
	rig.OK(t, node.Mount(volume, node.Staging(volume)))
	rig.OK(t, a.Stage(volume, node.Staging(volume)))
	rig.OK(t, a.Publish(volume, node.Target("pod", "pv")))
	rig.OK(t, node.Reimage())
	sweeping(a, "--call-grace=0")
	rig.OK(t, b.Publish(volume, "/target"))
}

func TestSweepKeepsHoldWhileStagingIsMounted(t *testing.T) {
	_, a, b := twoNodes(t)
	sweeping(a, "--call-grace=0") // so that only the mount keeps the hold
	staging := a.Driver.Node.Staging(volume)
	rig.OK(t, a.Driver.Node.Mount(volume, staging+"/below"))
	rig.OK(t, a.Stage(volume, staging))
	awaitSweep(a)
	refused(t, b.Publish(volume, "/target"), "a")
}

func TestSweepWaitsForCallsThatMayStillRun(t *testing.T) {
	for name, end := range map[string]func(*rig.Proxy){
		"the driver restarts": func(a *rig.Proxy) {
			a.Driver.Stop()
			a.Driver.Start()
		},
		"the grace period ends": func(a *rig.Proxy) { sweeping(a, "--call-grace=0") },
	} {
		t.Run(name, func(t *testing.T) {
			_, a, b := twoNodes(t)
			sweeping(a)
			entered, _ := a.Driver.Stall("NodePublishVolume")
			ctx, cancel := context.WithCancel(t.Context())
			done := background(func() error { return a.Until(ctx).Publish(volume, a.Driver.Node.Target("pod", "pv")) })
			<-entered
			awaitSweep(a)
			refused(t, b.Publish(volume, "/target"), "a")

			cancel()
			<-done
			awaitSweep(a)
			refused(t, b.Publish(volume, "/target"), "a")
			a.Driver.Fail("NodePublishVolume", status.Error(codes.Internal, "busy"))
			for range 2 { // a final error says nothing of the earlier call, before or after a restart
				rig.Fails(t, a.Publish(volume, a.Driver.Node.Target("pod", "pv")), codes.Internal)
				awaitSweep(a)
				refused(t, b.Publish(volume, "/target"), "a")
				a.Restart()
			}

			end(a)
			awaitSweep(a)
			rig.OK(t, b.Publish(volume, "/target"))
		})
	}
}

func TestSweepEndsHoldAfterDriversInternalError(t *testing.T) {
	_, a, b := twoNodes(t)
	sweeping(a)
	a.Driver.Fail("NodePublishVolume", status.Error(codes.Internal, "mount failed"))
	rig.Fails(t, a.Publish(volume, a.Driver.Node.Target("pod", "pv")), codes.Internal)
	awaitSweep(a)
	rig.OK(t, b.Publish(volume, "/target"))
}

func TestSweepFreesWhatAnOutageLeftBehind(t *testing.T) {
	files, a, b := twoNodes(t)
	target := a.Driver.Node.Target("pod", "pv")
	rig.OK(t, a.Publish(volume, target))
	sweeping(a)
	rig.OK(t, os.Rename(files.LedgerPath, files.LedgerPath+".away"))
	rig.OK(t, a.Unpublish(volume, target))
	rig.OK(t, os.Rename(files.LedgerPath+".away", files.LedgerPath))
	rig.Eventually(t, func() error { return b.Publish(volume, "/target") })
}

func TestProxyThatCannotSeeMountsFreesNothing(t *testing.T) {
	succeed := func(context.Context, proto.Message) (proto.Message, error) { return &emptypb.Empty{}, nil }
	t.Run("a confirmed mount is missing", func(t *testing.T) {
		_, a, b := twoNodes(t)
		sweeping(a, "--call-grace=0")
		rig.OK(t, rig.Is("sweep_enabled", a.Metric("csi_ordinal_sweep_enabled"), 1))
		a.Driver.On("NodePublishVolume", succeed)
		rig.OK(t, a.Publish(volume, a.Driver.Node.Target("pod", "pv")))
		rig.OK(t, rig.Is("sweep_enabled", a.Metric("csi_ordinal_sweep_enabled"), 0))
		awaitSweep(a)
		a.Restart()
		refused(t, b.Publish(volume, "/target"), "a")
	})
	t.Run("mounts do not propagate", func(t *testing.T) {
		_, a, b := twoNodes(t)
		rig.OK(t, a.Driver.Node.StopPropagation())
		rig.OK(t, a.Publish(volume, a.Driver.Node.Target("pod", "pv")))
		sweeping(a, "--call-grace=0")
		refused(t, b.Publish(volume, "/target"), "a")
		rig.OK(t, rig.Is("says so", strings.Contains(a.Log(), "HostToContainer"), true))
	})
	t.Run("the path is not kubelet's", func(t *testing.T) {
		_, a, b := twoNodes(t)
		rig.OK(t, a.Stage(volume, "/elsewhere"))
		sweeping(a, "--call-grace=0")
		refused(t, b.Publish(volume, "/target"), "a")
	})
	t.Run("the driver links instead of mounting", func(t *testing.T) {
		_, a, b := twoNodes(t)
		target := a.Driver.Node.Target("pod", "pv")
		rig.OK(t, a.Publish(volume, target))
		rig.OK(t, a.Driver.Node.Unmount(target))
		rig.OK(t, os.Symlink("/dev/null", target))
		sweeping(a, "--call-grace=0")
		refused(t, b.Publish(volume, "/target"), "a")
	})
}

func TestEarlierMountsAreAdopted(t *testing.T) {
	files, a, b := twoNodes(t)
	files.Add(rig.PV("once", rig.DriverName, volume, nil, corev1.ReadWriteOnce), rig.PV("many", rig.DriverName, "shared", nil, corev1.ReadWriteMany))
	node := a.Driver.Node
	rig.OK(t, node.Mount(volume, node.Staging(volume)))
	rig.OK(t, node.Mount(volume, node.Target("pod", "once")))
	rig.OK(t, node.Mount("shared", node.Target("pod", "many")))
	sweeping(a, "--sweep-interval=100h")
	rig.OK(t, rig.Is("holds", holds(t, files), 1))
	rig.OK(t, rig.Is("adopted", a.Metric("csi_ordinal_adopted_mounts_total"), 2))

	rig.OK(t, a.Unpublish(volume, node.Target("pod", "once")))
	refused(t, b.Publish(volume, "/target"), "a")
	rig.OK(t, a.Unstage(volume, node.Staging(volume)))
	rig.OK(t, b.Publish(volume, "/target"))
}

func TestMountOnTwoNodesIsReportedAndLeftAlone(t *testing.T) {
	files, a, b := twoNodes(t)
	files.Add(rig.PV("pv", rig.DriverName, volume, nil, corev1.ReadWriteOnce))
	for _, node := range []*rig.Proxy{a, b} {
		rig.OK(t, node.Driver.Node.Mount(volume, node.Driver.Node.Target("pod", "pv")))
		sweeping(node)
	}
	rig.OK(t, rig.Is("second mounts on the holder", a.Metric("csi_ordinal_second_mounts"), 0))
	rig.OK(t, rig.Is("second mounts on the other", b.Metric("csi_ordinal_second_mounts"), 1))
	rig.OK(t, rig.Is("unpublishes", len(a.Driver.Requests("NodeUnpublishVolume"))+len(b.Driver.Requests("NodeUnpublishVolume")), 0))

	rig.OK(t, a.Unpublish(volume, a.Driver.Node.Target("pod", "pv")))
	awaitSweep(b)
	rig.OK(t, rig.Is("second mounts afterwards", b.Metric("csi_ordinal_second_mounts"), 0))
	refused(t, a.Publish(volume, "/target"), "b")
}

func TestFailingSweepsBackOff(t *testing.T) {
	files, a, _ := twoNodes(t)
	sweeping(a, "--sweep-interval=500ms")
	withoutLedger(t, files, func() {
		start := time.Now()
		a.Await(func() error { return rig.Is("six have failed", a.Metric("csi_ordinal_ledger_errors_total") >= 6, true) })
		// A slow machine only adds to the five pauses between them.
		if took, least := time.Since(start), (50+100+200+400+500)*time.Millisecond; took < least {
			t.Errorf("six sweeps failed within %s, want at least %s", took, least)
		}
	})
	awaitSweep(a)
}
