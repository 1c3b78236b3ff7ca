//go:build api && full

package swap

import (
	"errors"
	"fmt"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

var bindingModes = map[string]fakenode.Driver{"WaitForFirstConsumer": {}, "Immediate": {Immediate: true}}

// everyKindOfSet runs test under both binding modes and both pod management policies, on a set
// whose claims go with it. Each member has two claims, of which "raw" is a block volume.
func everyKindOfSet(t *testing.T, whenScaled appsv1.PersistentVolumeClaimRetentionPolicyType, test func(*testing.T, *scene)) {
	t.Parallel()
	for mode, driver := range bindingModes {
		for _, policy := range []appsv1.PodManagementPolicyType{appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement} {
			t.Run(fmt.Sprint(mode, ",", policy), func(t *testing.T) {
				s := newScene(t, driver, 2)
				s.DB = s.Set("db", 2, "data", "raw")
				s.DB.Spec.PodManagementPolicy = policy
				s.DB.Spec.VolumeClaimTemplates[1].Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
				s.DB.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
					WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType, WhenScaled: whenScaled,
				}
				test(t, s.run())
			})
		}
	}
}

func TestEveryKindOfClaimIsRestoredAndMoved(t *testing.T) {
	everyKindOfSet(t, appsv1.DeletePersistentVolumeClaimRetentionPolicyType, func(t *testing.T, s *scene) {
		safe := s.Snapshot(0, 1)
		claim, _ := s.Bound("data-db-0")
		s.Change(claim, func() { claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("3Gi") })
		eventually(t, func() error {
			claim, _ := s.Bound("data-db-0")
			return rig.Is("capacity", claim.Status.Capacity.Storage().String(), "3Gi")
		})
		wantShape := func() {
			t.Helper()
			data, _ := s.Bound("data-db-0")
			raw, _ := s.Bound("raw-db-0")
			rig.OK(t, errors.Join(
				rig.Is("request", data.Spec.Resources.Requests.Storage().String(), "3Gi"),
				rig.Is("size", s.Volume("data-db-0").Bytes, 3*rig.Size),
				rig.Is("mode", *raw.Spec.VolumeMode, corev1.PersistentVolumeBlock)))
		}

		before := s.State()
		move, _ := s.NewMove(0)
		s.Succeeds(move)
		s.WantEveryWrite("data-db-0")
		s.WantEveryWrite("raw-db-0")
		s.WantSwapped(before, 0)
		wantShape()

		before = s.State()
		s.Succeeds(s.NewSwap(fromSafe, 0, 1))
		for claim, writes := range safe {
			s.WantContents(claim, writes)
		}
		s.WantSwapped(before, 0, 1)
		wantShape()

		// The retention policy holds for the new claims too.
		scaledAway := s.Volume("data-db-1").ID
		s.Scale(1)
		eventually(t, func() error { return rig.Is("the scaled-away volume", s.Volumes()[scaledAway].ID, "") })
	})
}

func TestScaledAwayMemberIsRestoredAndMoved(t *testing.T) {
	everyKindOfSet(t, appsv1.RetainPersistentVolumeClaimRetentionPolicyType, func(t *testing.T, s *scene) {
		safe := s.Snapshot(1)
		s.Scale(1)
		s.AwaitGone("db-1", &corev1.Pod{})
		before := s.State()
		s.Succeeds(s.NewSwap(fromSafe, 1))
		s.WantSwapped(before, 1)
		move, zone := s.NewMove(1)
		s.Succeeds(move)
		s.Scale(2)
		for claim, writes := range safe {
			s.WantContents(claim, writes)
			rig.OK(t, rig.Is("zone", s.Volume(claim).Zone, zone))
		}
	})
}

var elsewhere = []fakenode.Write{{Claim: "of another cluster", Number: 1}}

func TestRestoreFromImportedSnapshot(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	s.AddSnapshot(fakenode.Disk{ID: "backup", Zone: "b", Bytes: rig.Size, Writes: elsewhere})
	imported := &snapshotv1.VolumeSnapshot{ObjectMeta: s.Meta("imported")}
	imported.Spec.Source.VolumeSnapshotContentName = &s.Namespace
	s.Create(imported, &snapshotv1.VolumeSnapshotContent{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}, Spec: snapshotv1.VolumeSnapshotContentSpec{
		Driver: s.Driver, DeletionPolicy: snapshotv1.VolumeSnapshotContentRetain,
		Source:            snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: new("backup")},
		VolumeSnapshotRef: corev1.ObjectReference{Namespace: s.Namespace, Name: "imported"},
	}})
	eventually(t, func() error {
		return errors.Join(s.Get("imported", imported), rig.Is("ready", snapshots.Ready(imported), true))
	})
	before := s.State()
	s.Succeeds(s.NewSwap(v1alpha1.SwapSource{VolumeSnapshots: map[string]string{"data-db-0": "imported"}}, 0))
	s.WantContents("data-db-0", elsewhere)
	s.WantSwapped(before, 0)
}

// byHand makes a PV with no class, for a volume in zone b that has these writes.
func (s *scene) byHand(name string, writes []fakenode.Write) *corev1.PersistentVolume {
	s.AddVolume(fakenode.Disk{ID: name, Zone: "b", Bytes: rig.Size, Writes: writes})
	pv := rig.PV(s.Namespace+"-"+name, s.Driver, name, nil, corev1.ReadWriteOnce)
	pv.Spec.NodeAffinity = rig.Affinity("b")
	return pv
}

func (s *scene) reserved(pv *corev1.PersistentVolume, claim string) *corev1.PersistentVolume {
	pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: s.Namespace, Name: claim}
	return pv
}

func fromVolume(pv *corev1.PersistentVolume) v1alpha1.SwapSource {
	return v1alpha1.SwapSource{Volumes: map[string]string{"data-db-0": pv.Name}}
}

func TestRestoreFromPVMadeByHand(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	pv := s.byHand("backup", elsewhere)
	s.Create(pv)
	before := s.State()
	s.Succeeds(s.NewSwap(fromVolume(pv), 0))
	s.WantContents("data-db-0", elsewhere)
	s.WantSwapped(before, 0)
	_, pv = s.Bound("data-db-0")
	rig.OK(t, rig.Is("reclaim policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain))
}

func TestVolumeThatAnotherPVHasInUseIsNotRestored(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2).run()
	_, used := s.Bound("data-db-1")
	twin := rig.Twin(used)
	s.Create(twin)
	before := s.State()
	s.Fails(s.NewSwap(fromVolume(twin), 0), used.Name, "has the same volume")
	s.WantStopped(before)

	one := s.byHand("spare", nil)
	other := rig.Twin(one)
	s.Create(one, other)
	s.Fails(s.NewSwap(v1alpha1.SwapSource{Volumes: map[string]string{"data-db-0": one.Name, "data-db-1": other.Name}}, 0, 1), "cannot go behind two claims")
	s.WantStopped(before)

	late := s.NewSwap(fromVolume(one), 0)
	s.Freeze(late, s.at(place{v1alpha1.StepStop, 1}))
	s.Create(rig.ClaimFor(other, s.Namespace, "imported"))
	s.Bound("imported")
	s.Thaw()
	s.AwaitFailure(late, other.Name, "has the same volume")
	s.WantEveryWrite("data-db-0")
}

func TestClaimWithNoClassTakesOnlyAnExistingVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1)
	s.DB.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = new("")
	spare := s.reserved(s.byHand("spare", elsewhere), "nobody")
	s.Create(s.reserved(s.byHand("static", nil), "data-db-0"), spare)
	s.run().Snapshot(0)
	before := s.State()
	for _, from := range []v1alpha1.SwapSource{fromSafe, fromCurrent, fromEmpty} {
		s.Fails(s.NewSwap(from, 0), "StorageClass")
		s.WantUntouched(before)
	}
	s.Change(spare, func() { s.reserved(spare, "data-db-0") })
	s.Succeeds(s.NewSwap(fromVolume(spare), 0))
	s.WantContents("data-db-0", elsewhere)
	s.WantSwapped(before, 0)
}
