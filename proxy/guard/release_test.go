package guard_test

import (
	"context"
	"os"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestHoldLastsUntilLastPathIsGone(t *testing.T) {
	_, a, b := twoNodes(t)
	rig.OK(t, a.Stage(volume, "/stage"))
	for range 3 { // repeats are not counted
		rig.OK(t, a.Publish(volume, "/pod-1"))
		rig.OK(t, a.Publish(volume, "/pod-2/"))
	}
	for _, undo := range []func() error{
		func() error { return a.Unpublish(volume, "/never-published") },
		func() error { return a.Unpublish(volume, "/pod-1") },
		func() error { return a.Unpublish(volume, "/pod-2") },
	} {
		rig.OK(t, undo())
		a.Restart()
		refused(t, b.Stage(volume, "/stage"), "a")
	}
	rig.OK(t, a.Unstage(volume, "/stage"))
	rig.OK(t, b.Stage(volume, "/stage"))
}

func TestParallelUnpublishesLeaveNoHold(t *testing.T) {
	files, a, _ := twoNodes(t)
	for _, step := range []func(string, string) error{a.Publish, a.Unpublish} {
		var calls errgroup.Group
		for _, pod := range "abcdefgh" {
			calls.Go(func() error { return step(volume, "/"+string(pod)) })
		}
		rig.OK(t, calls.Wait())
	}
	rig.OK(t, rig.Is("holds", holds(t, files), 0))
}

func TestFailedUndoKeepsHold(t *testing.T) {
	_, a, b := twoNodes(t)
	rig.OK(t, a.Publish(volume, "/target"))
	a.Driver.Fail("NodeUnpublishVolume", status.Error(codes.NotFound, "no such volume"))
	rig.Fails(t, a.Unpublish(volume, "/target"), codes.NotFound, "no such volume")
	refused(t, b.Publish(volume, "/target"), "a")
}

func TestHoldIsKeptUnlessDriverDidNothing(t *testing.T) {
	_, a, b := twoNodes(t)
	for code, kept := range map[codes.Code]bool{
		codes.Canceled: true, codes.DeadlineExceeded: true, codes.Unavailable: true, codes.ResourceExhausted: true, codes.Aborted: true,
		codes.Internal: true, codes.Unknown: true, codes.DataLoss: true, codes.AlreadyExists: true,
		codes.InvalidArgument: false, codes.NotFound: false, codes.FailedPrecondition: false, codes.PermissionDenied: false,
	} {
		a.Driver.Fail("NodePublishVolume", status.Error(code, "the driver's own"))
		rig.Fails(t, a.Publish(code.String(), "/target"), code, "the driver's own")
		if err := b.Publish(code.String(), "/other"); (err != nil) != kept {
			t.Errorf("after %v, a second node got %v; want the hold kept: %v", code, err, kept)
		}
	}
}

func TestFinalErrorKeepsWhatEarlierCallMayHaveMounted(t *testing.T) {
	_, a, b := twoNodes(t)
	entered, _ := a.Driver.Stall("NodePublishVolume")
	ctx, cancel := context.WithCancel(t.Context())
	done := background(func() error { return a.Until(ctx).Publish("timed-out", "/one") })
	<-entered
	cancel()
	rig.Fails(t, <-done, codes.Canceled)
	rig.OK(t, a.Driver.Node.Mount("before-the-proxy", "/two"))

	a.Driver.Fail("NodePublishVolume", status.Error(codes.FailedPrecondition, "busy"))
	for id, path := range map[string]string{"timed-out": "/one", "before-the-proxy": "/two"} {
		rig.Fails(t, a.Publish(id, path), codes.FailedPrecondition, "busy")
		refused(t, b.Publish(id, path), "a")
	}
}

func TestUndoDoesNotReleaseLaterAdmission(t *testing.T) {
	_, a, b := twoNodes(t)
	rig.OK(t, a.Publish(volume, "/target"))
	entered, finish := a.Driver.Stall("NodeUnpublishVolume")
	done := background(func() error { return a.Unpublish(volume, "/target") })
	<-entered
	rig.OK(t, a.Publish(volume, "/target"))
	finish()
	rig.OK(t, <-done)
	refused(t, b.Publish(volume, "/target"), "a")
}

func TestUndoDoesNotReleaseRunningPublish(t *testing.T) {
	_, a, b := twoNodes(t)
	entered, finish := a.Driver.Stall("NodePublishVolume")
	done := background(func() error { return a.Publish(volume, "/target") })
	<-entered
	rig.OK(t, a.Unpublish(volume, "/target"))
	finish()
	rig.OK(t, <-done)
	refused(t, b.Publish(volume, "/target"), "a")
}

func TestUnreachableLedger(t *testing.T) {
	files, a, _ := twoNodes(t)
	observer := files.Proxy("c", "--mode=observe")
	rig.OK(t, a.Publish("mounted", "/mounted"))
	rig.OK(t, os.Rename(files.LedgerPath, files.LedgerPath+".away"))

	_, stats := csi.NewNodeClient(a.Conn).NodeGetVolumeStats(t.Context(), &csi.NodeGetVolumeStatsRequest{})
	for name, err := range map[string]error{
		"probe": a.Probe(), "stats": stats,
		"repeat of a mounted publish": a.Publish("mounted", "/mounted"),
		"many-node publish":           a.As(csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER, false).Publish("shared", "/shared"),
		"first publish in observe":    observer.Publish("new", "/new"),
		"unpublish":                   a.Unpublish("mounted", "/mounted"),
		"unstage":                     a.Unstage("mounted", "/stage"),
		"detach":                      a.Detach("mounted", "a"),
	} {
		if err != nil {
			t.Errorf("%s = %v, want it forwarded", name, err)
		}
	}
	create := rig.Request(rig.Claim("ns", "claim"))
	for _, err := range []error{
		a.Publish("new", "/new"), a.Stage("new", "/stage"), a.Attach("new", "a"),
		a.Create(create), a.Delete("old"), observer.Create(create), observer.Delete("old"),
	} {
		rig.Fails(t, err, codes.Unavailable, files.LedgerPath)
	}
	rig.OK(t, rig.Is("creates and deletes that reached a driver", len(a.Driver.Requests("CreateVolume"))+len(a.Driver.Requests("DeleteVolume"))+
		len(observer.Driver.Requests("CreateVolume"))+len(observer.Driver.Requests("DeleteVolume")), 0))
	rig.OK(t, rig.Is("ledger errors", a.Metric("csi_ordinal_ledger_errors_total"), 9))

	rig.OK(t, os.Rename(files.LedgerPath+".away", files.LedgerPath))
	rig.OK(t, a.Publish("new", "/new"))
}
