//go:build e2e && full

package e2e

import (
	"context"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestZonalSnapshotIsRestoredInItsOwnZone(t *testing.T) {
	t.Parallel()
	s := newScene(t, strict)
	zonal := &snapshotv1.VolumeSnapshotClass{
		ObjectMeta:     metav1.ObjectMeta{Name: s.namespace, Annotations: map[string]string{"csi-ordinal.io/snapshot-reach": "zone"}},
		Driver:         strict.name(),
		DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete,
	}
	must(t, api.Create(t.Context(), zonal))
	t.Cleanup(func() { must(t, api.Delete(context.Background(), zonal)) })

	first, source := s.startFirstWriter()
	for name, class := range map[string]string{"marked": zonal.Name, "unmarked": strict.name()} {
		snapshot := s.newSnapshot(name, "data")
		snapshot.Spec.VolumeSnapshotClassName = &class
		s.create(snapshot)
		s.awaitSnapshot(name)

		claim := newClaim(name, strict.name())
		claim.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Name: name}
		pod := newWriter(name, "", name)
		pod.Spec.NodeSelector = nil
		prefer(&pod.Spec, "n3") // the scheduler selects the other zone
		s.create(claim, pod)
	}

	restored, v := s.awaitWriting("marked", "marked")
	s.wantTurns(v, first, restored)
	if v.zone != source.zone {
		t.Errorf("the restored volume is in %s, want %s", v.zone, source.zone)
	}
	// Without the annotation, the driver is asked for the zone that the scheduler chose, and refuses.
	s.awaitReason("unmarked", "ProvisioningFailed", source.zone)
	s.delete("pod/unmarked", "pvc/unmarked", "volumesnapshot/marked", "volumesnapshot/unmarked")
}
