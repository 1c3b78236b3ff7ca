//go:build api && full

package swap

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// wantOnlyEmptyMove checks that a move with data is refused in Check, with the way out, and that this way works.
func (s *scene) wantOnlyEmptyMove(cause string) {
	s.t.Helper()
	before := s.State()
	s.Fails(s.NewSwap(fromCurrent, 0), cause)
	s.WantUntouched(before)
	for _, w := range s.Written() {
		rig.OK(s.t, rig.Is("what the refused move wrote to", w.Resource, "volumeswaps"))
	}
	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	s.Succeeds(s.NewSwap(fromEmpty, 0))
	s.WantContents("data-db-0", nil)
	s.WantSwapped(before, 0)
}

func TestInTreeVolumeMovesOnlyEmpty(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1)
	pv := s.reserved(s.byHand("in-tree", nil), "data-db-0")
	pv.Spec.StorageClassName, pv.Spec.PersistentVolumeReclaimPolicy = s.Namespace, corev1.PersistentVolumeReclaimDelete
	pv.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/disks/" + s.Namespace}}
	s.Create(pv)
	s.run().wantOnlyEmptyMove("in-tree")
}

func TestClusterWithoutSnapshotCRDsMovesOnlyEmpty(t *testing.T) {
	t.Parallel()
	bare := rig.Must(startCluster(fakenode.Options{NoSnapshotCRDs: true}))(t)
	t.Cleanup(bare.stop)
	s := bare.newScene(t, fakenode.Driver{}, 1).run()
	s.wantOnlyEmptyMove("CRDs")
	s.Fails(s.NewSwap(fromSafe, 0), "CRDs")
}
