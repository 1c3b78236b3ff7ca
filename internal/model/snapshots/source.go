package snapshots

import (
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// SourceOf is the VolumeSnapshot that claim itself asks to start from. Its name is empty if there is none, or no claim.
func SourceOf(claim *corev1.PersistentVolumeClaim) types.NamespacedName {
	const kind = "VolumeSnapshot"
	if claim == nil {
		return types.NamespacedName{}
	}
	if ref := claim.Spec.DataSourceRef; ref != nil && ref.Kind == kind {
		return types.NamespacedName{Namespace: ptr.Deref(ref.Namespace, claim.Namespace), Name: ref.Name}
	}
	if ref := claim.Spec.DataSource; ref != nil && ref.Kind == kind {
		return types.NamespacedName{Namespace: claim.Namespace, Name: ref.Name}
	}
	return types.NamespacedName{}
}

// ThroughStandIn tells whether v is of an in-tree PV, and so names a stand-in claim as its source.
func ThroughStandIn(v *snapshotv1.VolumeSnapshot) bool {
	return v.Spec.Source.PersistentVolumeClaimName != nil && v.Annotations[v1alpha1.SourceClaimAnnotation] != ""
}

// ClaimOf names the claim whose data v has. It is empty for an imported snapshot.
func ClaimOf(v *snapshotv1.VolumeSnapshot) string {
	if claim := v.Annotations[v1alpha1.ReadForAnnotation]; claim != "" {
		return claim
	}
	if ThroughStandIn(v) {
		return v.Annotations[v1alpha1.SourceClaimAnnotation]
	}
	return ptr.Deref(v.Spec.Source.PersistentVolumeClaimName, "")
}

// Zonal tells whether the snapshots of class can be restored only in the zone of their source. class may be nil.
func Zonal(class *snapshotv1.VolumeSnapshotClass) (bool, error) {
	if class == nil {
		return false, nil
	}
	zonal, err := policy.SnapshotsAreZonal(class.Annotations)
	if err != nil {
		return false, fmt.Errorf("VolumeSnapshotClass %q: %w", class.Name, err)
	}
	return zonal, nil
}

// SourceTopology is where a snapshot's source volume was, by that volume's records. It is nil if none of them says.
func SourceTopology(records []*v1alpha1.VolumeRecord) []v1alpha1.Segments {
	for _, record := range records {
		if len(record.Status.Topology) > 0 {
			return record.Status.Topology
		}
	}
	return nil
}
