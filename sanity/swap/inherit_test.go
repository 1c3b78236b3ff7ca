//go:build api && full

package swap

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestNewVolumeInheritsRetain(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2).run()
	_, old := s.Bound("data-db-0")
	s.Change(old, func() { old.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain })
	s.Succeeds(s.NewSwap(fromCurrent, 0))
	_, pv := s.Bound("data-db-0")
	eventually(t, func() error {
		return errors.Join(s.Get(pv.Name, pv), rig.Is("the note", pv.Annotations[v1alpha1.KeepAnnotation], ""))
	})
	s.wantPolicy(pv, corev1.PersistentVolumeReclaimRetain)
}

// keeping is a running scene whose set has keep-for and reuse.
func keeping(t *testing.T, keepFor string) (*scene, *corev1.PersistentVolume) {
	t.Helper()
	s := newScene(t, fakenode.Driver{}, 2)
	s.DB.Annotations = map[string]string{v1alpha1.KeepForAnnotation: keepFor, v1alpha1.ReuseAnnotation: "true"}
	_, pv := s.run().Bound("data-db-0")
	s.awaitNote(pv.Name, "keep-for", (*retention.Note).Reusable)
	return s, pv
}

func TestNewVolumeInheritsKeepForOfSetThatGoesAtStart(t *testing.T) {
	s, _ := keeping(t, "1h")
	move, _ := s.NewMove(0)
	s.Freeze(move, s.at(place{v1alpha1.StepStart, 0}))
	claim, pv := s.Bound("data-db-0")
	s.Delete(s.DB)
	s.Thaw()
	s.AwaitSuccess(move)
	s.awaitNote(pv.Name, "the swap to let go", func(note *retention.Note) bool { return note.Swap == nil })
	s.Delete(claim)
	rig.OK(t, rig.Is("whether reuse would give it back", s.awaitKept(pv).Reusable(), true))
}

func TestKeepForOutlivesSetThatIsReplacedWithoutIt(t *testing.T) {
	s, pv := keeping(t, "1h")
	s.replaceSet(nil)
	s.outlastProbation()
	s.wantPolicy(pv, corev1.PersistentVolumeReclaimRetain)

	s.Change(s.DB, func() { s.DB.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h"} })
	s.awaitNote(pv.Name, "the new set's word", func(note *retention.Note) bool { return note.FromUID == s.DB.UID })
	s.Change(s.DB, func() { s.DB.Annotations = nil })
	s.WantTidy()
}

func TestClaimNamesTheClassThatIsBehindIt(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	encrypted := s.Namespace + "-encrypted"
	s.otherClass(encrypted, func(*storagev1.StorageClass) {})
	given := s.byHand("backup", elsewhere)
	given.Spec.StorageClassName = encrypted
	s.Create(given)
	for _, from := range []v1alpha1.SwapSource{fromVolume(given), fromCurrent} {
		s.Succeeds(s.NewSwap(from, 0))
		claim, pv := s.Bound("data-db-0")
		rig.OK(t, errors.Join(rig.Is("the claim's class", *claim.Spec.StorageClassName, encrypted), rig.Is("the PV's class", pv.Spec.StorageClassName, encrypted)))
	}
}

func TestClaimNamesTheNodeOfItsVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	_, old := s.Bound("data-db-0")
	move, _ := s.NewMove(0)
	for _, next := range []func() *v1alpha1.VolumeSwap{
		func() *v1alpha1.VolumeSwap { return move },
		func() *v1alpha1.VolumeSwap { return s.NewSwap(fromVolume(old), 0) },
	} {
		s.Succeeds(next())
		claim, _ := s.Bound("data-db-0")
		rig.OK(t, rig.Is("selected-node", claim.Annotations[volume.AnnSelectedNode], s.Node(s.Volume("data-db-0").Zone)))
	}
}

func TestClaimOfMemberWithNoPodStillGoesWithItsSet(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1)
	s.DB.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete", WhenScaled: "Retain"}
	s.run().Scale(0)
	s.AwaitGone("db-0", &corev1.Pod{})
	swap := s.NewSwap(fromEmpty, 0)
	s.Succeeds(swap)
	claim, _ := s.Bound("data-db-0")
	rig.OK(t, rig.Is("whether the set owns the claim", metav1.IsControlledBy(claim, s.DB), true))
	rig.OK(t, rig.Is("whether the swap says that a member was Ready", swap.Status.Ready != nil, false))
}
