//go:build api && full

package swap

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// eachMaker runs test for each kind of swap that makes a volume.
func eachMaker(t *testing.T, driver fakenode.Driver, test func(*scene, *v1alpha1.VolumeSwap)) {
	t.Helper()
	for name, from := range map[string]v1alpha1.SwapSource{"move": fromCurrent, "empty": fromEmpty, "restore": fromSafe} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, driver, 1).run()
			s.Snapshot(0)
			test(s, s.NewSwap(from, 0))
		})
	}
}

func TestClassWithSharedFolderIsRefusedBeforeAnythingIsMade(t *testing.T) {
	t.Parallel()
	for name, driver := range map[string]fakenode.Driver{
		"fixed":     {Folder: "myapp", Retain: true},
		"namespace": {Folder: "${pvc.metadata.namespace}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachMaker(t, driver, func(s *scene, swap *v1alpha1.VolumeSwap) {
				before := s.State()
				s.Fails(swap, "SharedStorage", "subDir", "--from-volume")
				rig.OK(s.t, rig.Is("the step that failed", swap.Status.Failure.Step, v1alpha1.StepCheck))
				s.WantUntouched(before)
				s.WantEveryWrite("data-db-0")
			})
		})
	}
}

func TestMemberLeavesASharedFolderForAnotherClass(t *testing.T) {
	s := newScene(t, fakenode.Driver{Folder: "myapp", Retain: true}, 1).run()
	own := s.Namespace + "-own"
	s.otherClass(own, func(class *storagev1.StorageClass) { class.Parameters["subDir"] = "${pv.metadata.name}" })
	move, _ := s.NewMove(0)
	move.Spec.From = v1alpha1.SwapSource{
		Custom: &v1alpha1.CustomSource{Current: true, StorageClasses: map[string]string{"data-db-0": own}},
	}
	s.Succeeds(move)
	s.WantEveryWrite("data-db-0")
}

// The class names a folder for each claim, but the driver is not told the claim's name.
var unsubstituted = fakenode.Driver{Folder: "${pvc.metadata.name}", NoMetadata: true}

// wantLeftBehind checks that the scene has one PV besides its member's, which nothing will delete.
func (s *scene) wantLeftBehind(before stage.State) {
	s.t.Helper()
	eventually(s.t, func() error {
		var all corev1.PersistentVolumeList
		rig.OK(s.t, s.API.List(s.t.Context(), &all))
		left := 0
		for _, pv := range all.Items {
			if pv.Spec.StorageClassName != s.Namespace {
				continue
			}
			note := rig.Must(retention.Read(&pv))(s.t)
			if note != nil && note.LeftBehind && note.Policy == corev1.PersistentVolumeReclaimRetain {
				left++
			}
		}
		return rig.Is("PVs that are left behind", left, 1)
	})
	s.WantStopped(before)
	s.WantEveryWrite("data-db-0")
}

func TestNewVolumeInTheOldFolderIsNeitherFilledNorDeleted(t *testing.T) {
	t.Parallel()
	eachMaker(t, unsubstituted, func(s *scene, swap *v1alpha1.VolumeSwap) {
		before := s.State()
		s.Fails(swap, "SharedStorage", "left behind", "--extra-create-metadata")
		s.wantLeftBehind(before)
	})
}

func TestCancelWaitsForVolumeThatMayShareAFolder(t *testing.T) {
	s := newScene(t, unsubstituted, 1).run()
	before, finish := s.State(), s.Hold(fakenode.Provisioning)
	swap := s.NewSwap(fromEmpty, 0)
	s.Create(swap)
	s.Await(swap, "a new volume", func() bool { return len(s.Volumes()) == 2 })
	s.Delete(swap)
	s.awaitMessage(swap, "may share a folder")
	finish()
	s.AwaitGone(swap.Name, swap)
	s.wantLeftBehind(before)
}

func TestFolderForEachVolumeWorksAndLeaksNothing(t *testing.T) {
	t.Parallel()
	eachMaker(t, fakenode.Driver{Folder: "${pv.metadata.name}"}, func(s *scene, swap *v1alpha1.VolumeSwap) {
		before := s.State()
		s.Succeeds(swap)
		s.WantSwapped(before, 0)
		eventually(s.t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
	})
}

func TestRecreatedClaimInAKeptVolumesFolderIsKeptToo(t *testing.T) {
	s := newScene(t, fakenode.Driver{Folder: "${pvc.metadata.name}"}, 1).run()
	_, first := s.Bound("data-db-0")
	s.Succeeds(s.NewSwap(fromEmpty, 0))
	s.recreateClaim()
	_, later := s.Bound("data-db-0")
	eventually(t, func() error {
		rig.OK(t, s.Get(later.Name, later))
		return rig.Is("the later PV's policy", later.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	})
	s.dropClaim()
	s.awaitKept(later)
	rig.OK(t, rig.Is("whether the first volume is there", s.Volumes()[first.Spec.CSI.VolumeHandle].ID != "", true))
}

func TestReuseInASharedFolderWaitsForAProxysRefusal(t *testing.T) {
	s := newScene(t, fakenode.Driver{Folder: "${pvc.metadata.name}"}, 1)
	s.DB.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
	_, pv := s.run().Bound("data-db-0")
	record := &v1alpha1.VolumeRecord{}
	eventually(t, func() error {
		rig.OK(t, s.Get(pv.Name, pv))
		return errors.Join(s.Get(pv.Name, record), rig.Is("the policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain))
	})
	s.Hold(fakenode.Creating)
	s.dropClaim()
	eventually(t, func() error {
		var events corev1.EventList
		s.List(&events, client.MatchingFields{"involvedObject.name": "data-db-0", "reason": "ReuseRefused"})
		return rig.Is("whether the claim is told", len(events.Items) > 0, true)
	})

	claim := &corev1.PersistentVolumeClaim{}
	rig.OK(t, s.Get("data-db-0", claim))
	rig.OK(t, rig.Is("the new claim's volume", claim.Spec.VolumeName, ""))
	s.Create(&v1alpha1.VolumeRecord{ // as the proxy would
		ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID)},
		Spec:       v1alpha1.RecordSpec{Cluster: record.Spec.Cluster, Driver: record.Spec.Driver, Claim: new(v1alpha1.ClaimFor(claim))},
		Status:     v1alpha1.RecordStatus{State: v1alpha1.Refused},
	})
	s.WantEveryWrite("data-db-0")
}
