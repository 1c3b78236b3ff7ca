//go:build api && full

package swap

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

// wantOnlyEmptyMove checks that a move with data is refused in Check, with the way out, and that this way works.
func (s *scene) wantOnlyEmptyMove(cause string) {
	s.t.Helper()
	before := s.state()
	s.fails(s.newSwap(fromCurrent, 0), cause, "--empty")
	s.wantUntouched(before)
	for _, w := range s.written() {
		rig.OK(s.t, rig.Is("what the refused move wrote to", w.resource, "volumeswaps"))
	}
	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	s.succeeds(s.newSwap(fromEmpty, 0))
	s.wantContents("data-db-0", nil)
	s.wantSwapped(before, 0)
}

func TestInTreeVolumeMovesOnlyEmpty(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1)
	pv := s.reserved(s.byHand("in-tree", nil), "data-db-0")
	pv.Spec.StorageClassName = s.Namespace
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
	s.fails(s.newSwap(fromSafe, 0), "CRDs")
}
