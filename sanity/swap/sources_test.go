//go:build api && full

package swap

import (
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestPVThatIsNotFreeIsNotRestored(t *testing.T) {
	t.Parallel()
	type pv = *corev1.PersistentVolume
	for name, test := range map[string]struct {
		arrange func(*scene, pv)
		says    string
	}{
		"gone": {says: "it has expired", arrange: func(*scene, pv) {}},
		"being deleted": {says: "it has expired", arrange: func(s *scene, backup pv) {
			backup.Finalizers = []string{"example.com/slow"}
			s.Create(backup)
			s.Delete(backup)
		}},
		"released under Delete": {says: "has lost its claim under the reclaim policy Delete", arrange: func(s *scene, backup pv) {
			s.reserved(backup, "former").Spec.ClaimRef.UID = "of-a-deleted-claim"
			backup.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
			s.Create(backup)
		}},
		"with a damaged note": {says: "is damaged", arrange: func(s *scene, backup pv) {
			backup.Annotations = map[string]string{v1alpha1.KeepAnnotation: "{"}
			s.Create(backup)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{}, 1).run()
			backup := s.byHand("backup", elsewhere)
			test.arrange(s, backup)
			before := s.State()
			s.Fails(s.NewSwap(fromVolume(backup), 0), backup.Name, test.says)
			s.WantStopped(before)
			s.WantEveryWrite("data-db-0")
		})
	}
}

func TestPVThatIsBoundAfterCheckStaysWithItsClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	backup := s.byHand("backup", elsewhere)
	s.Create(backup)
	before := s.State()
	swap := s.NewSwap(fromVolume(backup), 0)
	s.Freeze(swap, s.at(place{v1alpha1.StepPrepare, 0}))
	s.Create(rig.ClaimFor(backup, s.Namespace, "quicker"))
	s.Bound("quicker")
	s.Thaw()
	s.AwaitFailure(swap, backup.Name, "belongs to a claim")
	s.WantStopped(before)
	_, bound := s.Bound("quicker")
	rig.OK(t, rig.Is("the other claim's PV", bound.UID, backup.UID))
}

func TestKeptVolumeIsRestoredOnlyInItsZone(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	backup := s.byHand("backup", elsewhere)
	s.Create(backup)
	before := s.State()
	astray := s.NewSwap(fromVolume(backup), 0)
	astray.Spec.To = &v1alpha1.Destination{Zone: "c"}
	s.Fails(astray, "stays in its zone", "the places that will do are: b")
	s.Cordon(s.Node("b"))
	s.Fails(s.NewSwap(fromVolume(backup), 0), "stays in its zone", "add or uncordon one")
	s.WantStopped(before)
}

func TestZonalSnapshotIsNotTakenToAnotherZone(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	class := &snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
	before := s.State()
	for reach, says := range map[string]string{"zone": "the places that will do are: " + s.Volume("data-db-0").Zone, "rack": "make it zone or any"} {
		s.Change(class, func() { class.Annotations = map[string]string{v1alpha1.SnapshotReachAnnotation: reach} })
		move, _ := s.NewMove(0)
		s.Fails(move, says)
		s.WantUntouched(before)
	}
}
