//go:build api && full

package swap

import (
	"errors"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// replaced restores db-0 to an empty volume, and returns the PV that is kept.
func (s *scene) replaced(keepFor v1alpha1.Duration) *corev1.PersistentVolume {
	s.t.Helper()
	_, old := s.Bound("data-db-0")
	swap := s.NewSwap(fromEmpty, 0)
	swap.Spec.KeepFor = keepFor
	s.Succeeds(swap)
	return old
}

func TestKeptVolumeKeepsItsTimeWhoeverBindsIt(t *testing.T) {
	t.Parallel()
	// The second claim has the name of a member that the set does not have yet.
	for _, name := range []string{"look-inside", "data-db-7"} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{}, 2).run()
			old := s.replaced("1h")
			until := s.awaitKept(old).Until

			claim := rig.ClaimFor(old, s.Namespace, name)
			claim.Spec.StorageClassName = &s.Namespace
			s.Change(old, func() { old.Spec.ClaimRef = &corev1.ObjectReference{Namespace: s.Namespace, Name: name} })
			s.Create(claim)
			s.Bound(name)
			s.outlastProbation()
			s.Delete(claim)
			rig.OK(t, rig.Is("whether its time got shorter", s.awaitKept(old).Until.Before(until), false))
		})
	}
}

func TestMemberWaitsForItsVolumeWhileAnotherClaimHasIt(t *testing.T) {
	s, pv := keeping(t, "1h")
	own, _ := s.Bound("data-db-0")
	s.Scale(0)
	s.Delete(own)
	s.awaitKept(pv)

	// A copy of the claim, in another namespace.
	debug := rig.ClaimFor(pv, s.Namespace+"-debug", own.Name)
	s.Change(pv, func() { pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: debug.Namespace, Name: debug.Name} })
	s.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: debug.Namespace}}, debug)
	record := &v1alpha1.VolumeRecord{}
	eventually(t, func() error {
		return errors.Join(s.Get(pv.Name, record), rig.Is("the record's state", record.Status.State, v1alpha1.Created))
	})
	rig.OK(t, rig.Is("the namespace in which the proxy finds the volume", record.Spec.Claim.Namespace, s.Namespace))

	s.Hold(fakenode.Creating) // as the proxy would
	s.Scale(1)
	eventually(t, func() error {
		var events corev1.EventList
		s.List(&events, client.MatchingFields{"involvedObject.name": own.Name, "reason": "ReuseRefused"})
		return rig.Is("whether the claim is told", len(events.Items) > 0, true)
	})
	s.Delete(debug)
	s.WantEveryWrite(own.Name)
}

func TestPinnedVolumeNeverExpires(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	_, pv := s.Bound("data-db-0")
	swap := s.NewSwap(fromEmpty, 0)
	swap.Spec.KeepFor = "1s"
	s.Freeze(swap, s.at(place{v1alpha1.StepStart, 0}))
	s.Change(pv, func() { metav1.SetMetaDataAnnotation(&pv.ObjectMeta, v1alpha1.PinAnnotation, "true") })
	s.Thaw()
	s.AwaitSuccess(swap)
	s.awaitHeldUp(pv, "Pinned")
	s.Change(pv, func() { delete(pv.Annotations, v1alpha1.PinAnnotation) })
	s.AwaitGone(pv.Name, pv)
}

func TestExpiryWaitsForSnapshotThatMayDieWithTheVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{SnapshotsDieWithVolume: true}, 1).run()
	safe := s.Snapshot(0)["data-db-0"]
	old := s.replaced("1s")
	s.awaitHeldUp(old, "HasSnapshots")
	s.Succeeds(s.NewSwap(fromSafe, 0))
	s.WantContents("data-db-0", safe)

	s.Delete(&snapshotv1.VolumeSnapshot{ObjectMeta: s.Meta("safe-data-db-0")})
	s.AwaitGone(old.Name, old)
}

func TestExpiryWaitsUntilMemberHasBeenReady(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	_, old := s.Bound("data-db-0")
	start := s.Hold(fakenode.Starting)
	swap := s.NewSwap(fromEmpty, 0)
	swap.Spec.KeepFor = "1s"
	s.Create(swap)
	s.awaitMessage(swap, "to be Ready")
	s.Delete(swap)
	s.AwaitGone(swap.Name, swap)
	s.awaitHeldUp(old, "MemberNotReady")
	start()
	s.AwaitGone(old.Name, old)
}

func TestLongerKeepForOnTheSetCounts(t *testing.T) {
	s, _ := keeping(t, "100h")
	rig.OK(t, rig.Is("whether it is kept for days", time.Until(s.awaitKept(s.replaced("1h")).Until.Time) > 99*time.Hour, true))
}

func TestKeepForThatIsAddedAfterTheSwapCounts(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	_, old := s.Bound("data-db-0")
	swap := s.NewSwap(fromEmpty, 0)
	swap.Spec.KeepFor = "1s"
	s.Freeze(swap, s.at(place{v1alpha1.StepStart, 0}))
	s.Change(s.DB, func() { s.DB.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "100h"} })
	s.Thaw()
	s.awaitNote(old.Name, "it kept for days", func(note *retention.Note) bool { return note.Kept() && time.Until(note.Until.Time) > 99*time.Hour })
}

func TestSwapThatIsPutBackKeepsItsSnapshotsUntilTheMemberWorks(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2).run()
	before := s.State()
	move, _ := s.NewMove(0)
	s.Freeze(move, s.at(place{v1alpha1.StepSwitch, 0}))
	start := s.Hold(fakenode.Starting)
	s.Delete(move)
	s.Thaw()
	s.AwaitGone(move.Name, move)
	s.letWrite("data-db-1")
	rig.OK(t, rig.Is("the swap's snapshots", len(s.ownSnapshots()), 2))
	start()
	s.WantEveryWrite("data-db-0")
	s.WantPutBack(before)
}
