package gate_test

import (
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
)

func TestAnImportsObjectsGoOnlyIfTheSnapshotStays(t *testing.T) {
	type spec = snapshotv1.VolumeSnapshotContentSpec
	for name, c := range map[string]struct {
		edit func(*spec)
		want gate.Cause
	}{
		"as it was made":       {func(*spec) {}, ""},
		"with another policy":  {func(s *spec) { s.DeletionPolicy = snapshotv1.VolumeSnapshotContentDelete }, gate.Unprotected},
		"taken by Kubernetes":  {func(s *spec) { s.Source.SnapshotHandle = nil }, gate.NotOurs},
		"of another namespace": {func(s *spec) { s.VolumeSnapshotRef.Namespace = "other" }, gate.NotOurs},
	} {
		content := &snapshotv1.VolumeSnapshotContent{Spec: spec{
			DeletionPolicy:    snapshotv1.VolumeSnapshotContentRetain,
			Source:            snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: new("snap-1")},
			VolumeSnapshotRef: corev1.ObjectReference{Namespace: "prod", Name: "imported"},
		}}
		c.edit(&content.Spec)
		snapshot := &snapshotv1.VolumeSnapshot{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "imported"}}
		var got gate.Cause
		if refusal := gate.Decide(gate.UnusedImport{Content: content, Snapshot: snapshot}); refusal != nil {
			got = refusal.Reason
		}
		if got != c.want {
			t.Errorf("%s: refused as %q, want %q", name, got, c.want)
		}
	}
}
