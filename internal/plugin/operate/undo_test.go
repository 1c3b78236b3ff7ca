//go:build api

package operate_test

import (
	"io"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestUndoCancelsARunningSwap(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	old, release := s.pv("data-db-0"), s.Hold(fakenode.Stopping)
	restore := s.restore("--yes").shows("\nStopping")
	s.restore("--yes").fails(s.onlySwap().Name)
	s.ordinal("undo", "db-0").fails("no terminal")
	s.ordinal("undo", "db-0", "--dry-run").succeeds("Cancel swap/", "at step Stop")
	same(t, "deleted", s.onlySwap().DeletionTimestamp != nil, false)

	undo := s.ordinal("undo", "db-0", "--yes").shows("\nPutting everything back")
	release()
	undo.succeeds("Cancelled swap/")
	same(t, "swaps", len(s.swaps()), 0)
	restore.fails("was deleted, which cancels it")
	same(t, "PV", s.pv("data-db-0"), old)
	s.AwaitReady("db-0")
}

func TestUndoOfASetReversesItsRestore(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	old := []string{s.pv("data-db-0"), s.pv("data-db-1")}
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	s.ordinal("restore", "sts/db", "--from", "safe", "--yes").succeeds()
	s.ordinal("undo", "sts/db", "--yes").succeeds("for db-0, db-1")
	same(t, "PVs", []string{s.pv("data-db-0"), s.pv("data-db-1")}, old)
}

func TestUndoLeavesASwapThatEndedDuringTheQuestion(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	release := s.Hold(fakenode.Provisioning)
	restore := s.restore("--yes").shows("\nPreparing")
	undo, keyboard := s.onTerminal("undo", "db-0")
	release()
	restore.succeeds()
	rig.Must(io.WriteString(keyboard, "y\n"))(t)
	undo.shows("run undo again")
	same(t, "deleted", s.onlySwap().DeletionTimestamp != nil, false)
}

func TestSwapDeletedAfterItSwitchedStillHasAWayBack(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	old, release := s.pv("data-db-0"), s.Hold(fakenode.Starting)
	c := s.restore("--yes").shows("\nStarting")
	rig.Eventually(t, func() error { return rig.Is("running", new(s.onlySwap()).Running(), false) })
	s.kubectl("delete", "volumeswaps", "--all")
	c.fails("too late to cancel")
	release()
	s.paste(c, "--yes").succeeds()
	same(t, "PV", s.pv("data-db-0"), old)
}

func TestUndoReversesTheLatestSwapAndCanBeUndone(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	s.restore("--yes").succeeds()
	first, afterFirst := s.onlySwap().Name, s.pv("data-db-0")
	s.restore("--yes").succeeds()
	afterSecond := s.pv("data-db-0")
	s.ordinal("undo", "swap/"+first, "--yes").fails("no longer on the volume that swap/" + first + " gave it")
	s.ordinal("undo", "swap/frist", "--yes").fails("valid swaps:", "swap/"+first)

	s.ordinal("undo", "db-0", "--yes").succeeds("goes back to PV " + afterFirst)
	same(t, "PV", s.pv("data-db-0"), afterFirst)
	s.ordinal("undo", "db-0", "--yes").succeeds()
	same(t, "PV", s.pv("data-db-0"), afterSecond)
}

func TestUndoOfAMemberStopsNoOther(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	old := s.pv("data-db-1")
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	s.ordinal("restore", "sts/db", "--from", "safe", "--yes").succeeds("Stops: db-0, db-1", "!quorum")
	whole, other := "swap/"+s.onlySwap().Name, s.AwaitReady("db-0").UID
	s.ordinal("undo", whole, "--dry-run").succeeds("Stops: db-0, db-1")
	s.ordinal("undo", "db-1", "--yes").succeeds("Stops: db-1 ", "undo "+whole)
	same(t, "PV", s.pv("data-db-1"), old)
	same(t, "the other pod", s.AwaitReady("db-0").UID, other)
}

func TestUndoIsRefusedOnceTheOldVolumeHasExpired(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	// Otherwise the snapshot holds up the expiry.
	s.kubectl("annotate", "--overwrite", "csidriver", s.Driver, "csi-ordinal.io/profile=snapshots-outlive-volume=true")
	old := s.pv("data-db-0")
	s.restore("--yes", "--keep-for", "1s").succeeds()
	rig.Eventually(t, func() error {
		return rig.Is("old PV gone", apierrors.IsNotFound(s.Get(old, &corev1.PersistentVolume{})), true)
	})
	s.ordinal("undo", "db-0", "--yes").fails(old + ", has expired")
	same(t, "swaps", len(s.swaps()), 1)
}

func TestUndoAfterAFailureDoesNotReverseTheSwapBefore(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	s.restore("--yes").succeeds()
	earlier, pv := s.onlySwap(), s.pv("data-db-0")
	failed := &v1alpha1.VolumeSwap{Spec: earlier.Spec} // its claims have been replaced, so it fails
	failed.Namespace, failed.Name = earlier.Namespace, "failed"
	s.Create(failed)
	rig.Eventually(t, func() error {
		rig.OK(t, s.Get(failed.Name, failed))
		return rig.Is("step", failed.Status.Step, v1alpha1.StepDone)
	})
	s.ordinal("undo", "db-0", "--yes").fails("failed and changed nothing", "swap/"+earlier.Name)
	same(t, "PV", s.pv("data-db-0"), pv)
}
