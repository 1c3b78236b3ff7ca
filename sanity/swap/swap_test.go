//go:build api && full

package swap

import (
	"errors"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

func TestRestoreCanBeRepeatedAndUndone(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 3).run()
	safe := s.Snapshot(1)["data-db-1"]
	var before stage.State
	for range 2 {
		before = s.State()
		s.Succeeds(s.NewSwap(fromSafe, 1))
		s.WantContents("data-db-1", safe)
		s.WantSwapped(before, 1)
	}
	replaced := before.PVs["data-db-1"]
	lost := s.Volumes()[replaced.Spec.CSI.VolumeHandle].Writes
	before = s.State()
	s.Succeeds(s.NewSwap(v1alpha1.SwapSource{Volumes: map[string]string{"data-db-1": replaced.Name}}, 1))
	s.WantContents("data-db-1", lost)
	s.WantSwapped(before, 1)
	s.AwaitBackend(before.Volumes, before.Snapshots)
}

func TestMoveKeepsEveryWrite(t *testing.T) {
	for name, driver := range bindingModes {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, driver, 2).run()
			before := s.State()
			move, zone := s.NewMove(0)
			s.Succeeds(move)
			s.WantEveryWrite("data-db-0")
			rig.OK(t, rig.Is("node", s.AwaitReady("db-0").Spec.NodeName, s.Node(zone)))
			s.WantSwapped(before, 0)
			eventually(t, func() error { return rig.Is("volumes, with the rehearsal's gone", len(s.Volumes()), 3) })
		})
	}
}

func TestMoveBringsUpMemberThatDrainStranded(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	drained := s.AwaitReady("db-0")
	s.Cordon(drained.Spec.NodeName)
	s.Delete(drained)
	eventually(t, func() error {
		pod := &corev1.Pod{}
		return errors.Join(s.Get("db-0", pod), rig.Is("node", pod.Spec.NodeName, ""))
	})
	before, finishSnapshot := s.State(), s.Hold(fakenode.Snapshotting)
	move := s.NewSwap(fromCurrent, 0)
	s.Create(move)
	s.Await(move, "a first snapshot", func() bool { return len(s.Snapshots()) == 1 })
	rig.OK(t, s.Get(move.Name, move))
	rig.OK(t, rig.Is("the step whose deadline bounds the first snapshot", move.Status.Step, v1alpha1.StepPrepare))
	finishSnapshot()
	s.AwaitSuccess(move)
	s.WantEveryWrite("data-db-0")
	s.WantSwapped(before, 0)
}

func TestMemberThatIsReadyOnAnotherVolumeIsNoSuccess(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	move, _ := s.NewMove(0)
	s.Freeze(move, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool { return stored.Status.Switched != nil })
	s.recreateClaim()
	s.Thaw()
	s.AwaitFailure(move, "NotReady", "claim data-db-0 was replaced again")
}

func TestClaimThatIsBackWithNoVolumeIsNoSuccess(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	move, _ := s.NewMove(0)
	s.Freeze(move, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool { return stored.Status.Switched != nil })
	s.Scale(0)
	s.AwaitGone("db-0", &corev1.Pod{})
	claim, _ := s.Bound("data-db-0")
	s.Delete(claim)
	s.AwaitGone(claim.Name, &corev1.PersistentVolumeClaim{})
	s.Create(s.Claim(claim.Name))
	s.Thaw()
	s.AwaitFailure(move, "NotReady", "claim data-db-0 was replaced again")
}

func TestMemberRunsThroughSlowFirstSnapshotAndIsCopiedOnlyOnceStopped(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before := s.State()
	finishSnapshot, finishStop := s.Hold(fakenode.Snapshotting), s.Hold(fakenode.Stopping)
	move, _ := s.NewMove(0)
	s.Create(move)
	s.Await(move, "a first snapshot", func() bool { return len(s.Snapshots()) == 1 })
	s.letWrite("data-db-0")
	s.WantStopped(before)
	finishSnapshot()
	s.awaitTerminating("db-0")
	s.letWrite("data-db-0")
	finishStop()
	s.AwaitSuccess(move)
	s.WantEveryWrite("data-db-0")
}

// letWrite waits for ten more writes, which gives a swap that should be waiting the time to go wrong.
func (s *scene) letWrite(claim string) {
	s.t.Helper()
	s.AwaitWriteAfter(claim, fakenode.Write{Number: len(s.Acknowledged(claim)) + 10})
}

func (s *scene) awaitTerminating(member string) {
	s.t.Helper()
	eventually(s.t, func() error {
		pod := &corev1.Pod{}
		return errors.Join(s.Get(member, pod), rig.Is("terminating", pod.DeletionTimestamp != nil, true))
	})
}

func TestEmptyMoveNeedsNoSnapshotSupport(t *testing.T) {
	s := newScene(t, fakenode.Driver{NoSnapshots: true}, 2).run()
	before := s.State()
	move, zone := s.NewMove(1)
	move.Spec.From, move.Spec.To = fromEmpty, &v1alpha1.Destination{Node: s.Node(zone)}
	s.Succeeds(move)
	s.WantContents("data-db-1", nil)
	rig.OK(t, rig.Is("zone", s.Volume("data-db-1").Zone, zone))
	s.WantSwapped(before, 1)
}

func TestMovePassesOverFullZone(t *testing.T) {
	for full, free := range map[string]string{"b": "c", "c": "b"} {
		t.Run(full, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{Immediate: true, FullZone: full}, 1).run()
			s.Cordon(s.Node("a"))
			s.Succeeds(s.NewSwap(fromCurrent, 0))
			s.WantEveryWrite("data-db-0")
			rig.OK(t, rig.Is("zone", s.Volume("data-db-0").Zone, free))
		})
	}
}

func TestOldVolumeAndSnapshotsGoAtExpiry(t *testing.T) {
	s := newScene(t, fakenode.Driver{Profile: "never-stages=true,snapshots-outlive-volume=true"}, 1).run()
	s.Snapshot(0)
	before := s.State()
	move, _ := s.NewMove(0)
	move.Spec.KeepFor = "2s"
	s.Succeeds(move)
	s.AwaitBackend([]string{s.Volume("data-db-0").ID}, before.Snapshots)
	s.AwaitGone(before.PVs["data-db-0"].Name, &corev1.PersistentVolume{})
	eventually(t, func() error {
		var left snapshotv1.VolumeSnapshotList
		s.List(&left)
		record := &v1alpha1.VolumeRecord{}
		return errors.Join(rig.Is("VolumeSnapshots, with the user's own", len(left.Items), 1),
			s.Get(before.PVs["data-db-0"].Name, record), rig.Is("the record's state", record.Status.State, v1alpha1.Deleted))
	})
	s.WantEveryWrite("data-db-0")
}
