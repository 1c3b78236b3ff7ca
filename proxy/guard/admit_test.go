package guard_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const volume = "server#share/vol 1"

func twoNodes(t *testing.T, args ...string) (files *rig.Files, a, b *rig.Proxy) {
	t.Helper()
	t.Parallel()
	files = rig.NewFiles(t)
	return files, files.Proxy("a", args...), files.Proxy("b", args...)
}

func refused(t *testing.T, err error, holder string) {
	t.Helper()
	rig.Fails(t, err, codes.FailedPrecondition, fmt.Sprintf("%q; stop its pod there", holder))
}

func holds(t *testing.T, files *rig.Files) int {
	t.Helper()
	return len(rig.Must(files.Ledger.Holds(t.Context(), "", ""))(t))
}

func TestSecondNodeIsRefusedInEverySingleNodeMode(t *testing.T) {
	files, a, b := twoNodes(t)
	steps := map[string]struct {
		do, undo func(rig.Caller, string, string) error
	}{
		"NodeStageVolume":         {rig.Caller.Stage, rig.Caller.Unstage},
		"NodePublishVolume":       {rig.Caller.Publish, rig.Caller.Unpublish},
		"ControllerPublishVolume": {rig.Caller.Attach, rig.Caller.Detach},
	}
	for _, mode := range []csi.VolumeCapability_AccessMode_Mode{
		csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER, csi.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY,
		csi.VolumeCapability_AccessMode_SINGLE_NODE_SINGLE_WRITER, csi.VolumeCapability_AccessMode_SINGLE_NODE_MULTI_WRITER,
	} {
		for _, block := range []bool{false, true} {
			for method, step := range steps {
				t.Run(fmt.Sprintf("%v block=%v %s", mode, block, method), func(t *testing.T) {
					// The last argument is a path, or for an attach the node's ID.
					rig.OK(t, step.do(a.As(mode, block), volume, "a"))
					before := len(b.Driver.Requests(method))
					refused(t, step.do(b.As(mode, block), volume, "b"), "a")
					rig.OK(t, rig.Is("calls that reached the second driver", len(b.Driver.Requests(method)), before))

					rig.OK(t, step.undo(b.Caller, volume, "b")) // a refused node undoes too
					refused(t, step.do(b.As(mode, block), volume, "b"), "a")

					rig.OK(t, step.undo(a.Caller, volume, "a"))
					rig.OK(t, step.do(b.As(mode, block), volume, "b"))
					rig.OK(t, step.undo(b.Caller, volume, "b"))
					rig.OK(t, rig.Is("holds", holds(t, files), 0))
				})
			}
		}
	}
	rig.OK(t, rig.Is("refusals", b.Metric("csi_ordinal_refusals_total", `mode="enforce"`, `driver_name="rig.example"`), 48))
}

func TestManyNodeModesTakeNoHold(t *testing.T) {
	files, a, b := twoNodes(t)
	for _, mode := range []csi.VolumeCapability_AccessMode_Mode{
		csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY, csi.VolumeCapability_AccessMode_MULTI_NODE_SINGLE_WRITER,
		csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER,
	} {
		for id, node := range map[string]*rig.Proxy{"a": a, "b": b} {
			rig.OK(t, node.As(mode, false).Attach(volume, id))
			rig.OK(t, node.As(mode, false).Stage(volume, "/stage"))
			rig.OK(t, node.As(mode, false).Publish(volume, "/target"))
		}
	}
	rig.OK(t, rig.Is("holds", holds(t, files), 0))
}

func TestPVThatAlsoListsManyNodeModeIsNotGuarded(t *testing.T) {
	files, a, b := twoNodes(t)
	files.Add(rig.PV("both", rig.DriverName, "shared", nil, corev1.ReadWriteOnce, corev1.ReadWriteMany))
	rig.OK(t, a.Publish("shared", a.Driver.Node.Target("pod", "both")))
	rig.OK(t, b.Publish("shared", b.Driver.Node.Target("pod", "both")))

	rig.OK(t, a.Publish("other", "/target"))
	refused(t, b.Publish("other", b.Driver.Node.Target("pod", "both")), "a") // that PV is not this volume's
}

func TestInlineVolumeTakesNoHold(t *testing.T) {
	files, a, _ := twoNodes(t)
	rig.OK(t, a.Publish(fmt.Sprintf("csi-%x", sha256.Sum256([]byte("pod"+"scratch"))), a.Driver.Node.Target("pod", "scratch")))
	rig.OK(t, rig.Is("holds", holds(t, files), 0))
}

func TestDriversHoldsAreApart(t *testing.T) {
	files, a, _ := twoNodes(t)
	other := rig.StartProxy(t, rig.StartDriver(t, "other.example"), "--ledger="+files.LedgerPath, "--node-name=b")
	rig.OK(t, a.Publish(volume, "/target"))
	rig.OK(t, other.Publish(volume, "/target"))
}

func TestMalformedCallsGetDriversError(t *testing.T) {
	_, a, b := twoNodes(t)
	rig.OK(t, a.Publish(volume, "/target"))
	rig.OK(t, a.Attach(volume, "a"))
	for _, method := range []string{"NodeStageVolume", "NodePublishVolume", "ControllerPublishVolume", "DeleteVolume", "CreateVolume"} {
		b.Driver.Fail(method, status.Error(codes.InvalidArgument, "the driver's own"))
	}
	for _, err := range []error{
		b.Stage(volume, ""), b.Publish(volume, ""), b.Publish("", "/target"), b.Attach(volume, ""), b.Delete(""), b.Create(&csi.CreateVolumeRequest{}),
		b.As(csi.VolumeCapability_AccessMode_UNKNOWN, false).Publish(volume, "/target"),
	} {
		rig.Fails(t, err, codes.InvalidArgument, "the driver's own")
	}
}

func TestMountWithoutNodeNameIsRefused(t *testing.T) {
	t.Parallel()
	rig.Fails(t, rig.NewFiles(t).Proxy("").Publish(volume, "/target"), codes.FailedPrecondition, "--node-name")
}

func TestHoldIsStoredBeforeDriverHearsOfCall(t *testing.T) {
	_, a, b := twoNodes(t)
	entered, finish := a.Driver.Stall("NodePublishVolume")
	done := background(func() error { return a.Publish(volume, "/target") })
	<-entered
	refused(t, b.Publish(volume, "/target"), "a")
	finish()
	rig.OK(t, <-done)
}

func background(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func TestRefusedCallWaitsForRelease(t *testing.T) {
	_, a, b := twoNodes(t, "--hold-wait=100h", "--mode-recheck=100h")
	rig.OK(t, a.Publish(volume, "/target"))
	done := background(func() error { return b.Publish(volume, "/target") })
	b.Await(func() error { return rig.Is("waiting calls", b.Metric("csi_ordinal_waiting_calls"), 1) })
	rig.OK(t, rig.Is("calls that reached the driver", len(b.Driver.Requests("NodePublishVolume")), 0))
	rig.OK(t, a.Unpublish(volume, "/target"))
	rig.OK(t, <-done)
	rig.OK(t, rig.Is("waiting calls", b.Metric("csi_ordinal_waiting_calls"), 0))
}

func TestCallPastTheWaitingLimitIsRefusedAtOnce(t *testing.T) {
	_, a, b := twoNodes(t, "--hold-wait=100h", "--mode-recheck=10ms", "--max-waiting=2")
	for range 2 { // a call that has stopped waiting makes room
		rig.OK(t, a.Publish(volume, "/target"))
		first := background(func() error { return b.Publish(volume, "/first") })
		second := background(func() error { return b.Publish(volume, "/second") })
		b.Await(func() error { return rig.Is("waiting calls", b.Metric("csi_ordinal_waiting_calls"), 2) })

		err := b.Publish(volume, "/third")
		refused(t, err, "a")
		rig.Fails(t, err, codes.FailedPrecondition, "2 calls are waiting already", "--max-waiting")
		rig.OK(t, b.Publish("free", "/free"))

		rig.OK(t, a.Unpublish(volume, "/target"))
		rig.OK(t, errors.Join(<-first, <-second))
		rig.OK(t, errors.Join(b.Unpublish(volume, "/first"), b.Unpublish(volume, "/second")))
	}
	rig.OK(t, rig.Is("refusals", b.Metric("csi_ordinal_refusals_total"), 2))
}

func TestWaitEndsWithHoldersName(t *testing.T) {
	_, a, b := twoNodes(t, "--hold-wait=50ms")
	rig.OK(t, a.Publish(volume, "/target"))
	refused(t, b.Publish(volume, "/target"), "a")

	b.Restart("--hold-wait=100h")
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
	defer cancel()
	refused(t, b.Until(ctx).Publish(volume, "/target"), "a") // and not DeadlineExceeded
}

func TestHeldVolumeIsNotDeleted(t *testing.T) {
	files, a, _ := twoNodes(t)
	controller := files.Proxy("")
	rig.OK(t, controller.Attach(volume, "id-a"))
	rig.OK(t, a.Publish(volume, "/target"))
	refused(t, controller.Delete(volume), "a")
	rig.OK(t, a.Unpublish(volume, "/target"))
	refused(t, controller.Delete(volume), "id-a")
	rig.OK(t, rig.Is("deletions that reached the driver", len(controller.Driver.Requests("DeleteVolume")), 0))

	rig.OK(t, files.Proxy("", "--mode=observe").Delete(volume))
	rig.OK(t, controller.Detach(volume, "")) // from all nodes
	rig.OK(t, controller.Delete(volume))
}
