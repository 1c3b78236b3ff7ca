package snapshots

import (
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

const allowModeChange = "snapshot.storage.kubernetes.io/allow-volume-mode-change"

// Target is the volume that a snapshot is to fill.
type Target struct {
	Driver string
	// Bytes is zero if no size is asked for.
	Bytes int64
	Mode  corev1.PersistentVolumeMode
}

// ContentName is the VolumeSnapshotContent that v is bound to, or empty.
func ContentName(v *snapshotv1.VolumeSnapshot) string {
	if v.Status == nil {
		return ""
	}
	return ptr.Deref(v.Status.BoundVolumeSnapshotContentName, "")
}

// Captured is the ID of the volume that content was taken from. It is empty for nil, and for an imported snapshot.
func Captured(content *snapshotv1.VolumeSnapshotContent) string {
	if content == nil {
		return ""
	}
	return ptr.Deref(content.Spec.Source.VolumeHandle, "")
}

// OfAnotherVolume tells whether v has captured another volume than it was asked of. That happens when its
// claim is replaced before Kubernetes takes the snapshot. content may be nil.
func OfAnotherVolume(v *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) bool {
	asked, captured := v.Annotations[v1alpha1.SourceVolumeAnnotation], Captured(content)
	return asked != "" && captured != "" && asked != captured
}

// Handle makes the checks that the provisioner makes of a claim's own dataSource, and returns the
// driver's ID for the snapshot. content is nil if it does not exist.
func Handle(v *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent, target Target) (string, error) {
	var problem string
	switch {
	case v.DeletionTimestamp != nil || (content != nil && content.DeletionTimestamp != nil):
		problem = "is being deleted; choose another"
	case !Ready(v):
		problem = "is not ready; wait for it, or see its Events"
	case content == nil:
		problem = "has no VolumeSnapshotContent; choose another"
	case !pointsBack(content, v):
		problem = fmt.Sprintf("names VolumeSnapshotContent %q, which belongs to another snapshot; choose another", content.Name)
	case OfAnotherVolume(v, content):
		problem = "has captured a later claim of the same name, and not the volume that it was asked of; delete it, and choose another"
	case content.Spec.Driver != target.Driver:
		problem = fmt.Sprintf("was made by driver %q, not %q; use a StorageClass of that driver", content.Spec.Driver, target.Driver)
	case content.Status == nil || ptr.Deref(content.Status.SnapshotHandle, "") == "" || !ptr.Deref(content.Status.ReadyToUse, true):
		problem = fmt.Sprintf("is not ready in VolumeSnapshotContent %q; wait for it", content.Name)
	case target.Bytes > 0 && target.Bytes < restoreSize(v, content):
		problem = fmt.Sprintf("needs %s and the claim asks for %s; raise the template's size, then delete the claim (%s)",
			resource.NewQuantity(restoreSize(v, content), resource.BinarySI), resource.NewQuantity(target.Bytes, resource.BinarySI), member.TemplateAdvice)
	case ptr.Deref(content.Spec.SourceVolumeMode, target.Mode) != target.Mode && content.Annotations[allowModeChange] != "true":
		problem = fmt.Sprintf("is of a %s volume and the claim is for a %s one; change the template's volumeMode, or annotate VolumeSnapshotContent %q with %s=true (%s)",
			*content.Spec.SourceVolumeMode, target.Mode, content.Name, allowModeChange, member.TemplateAdvice)
	default:
		return *content.Status.SnapshotHandle, nil
	}
	return "", fmt.Errorf("VolumeSnapshot %q %s", v.Name, problem)
}

// pointsBack is what keeps one namespace from naming another's snapshot.
func pointsBack(content *snapshotv1.VolumeSnapshotContent, v *snapshotv1.VolumeSnapshot) bool {
	ref := content.Spec.VolumeSnapshotRef
	return ref.UID == v.UID && ref.Name == v.Name && ref.Namespace == v.Namespace
}

func restoreSize(v *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) int64 {
	size := ptr.Deref(content.Status.RestoreSize, 0)
	if v.Status.RestoreSize != nil {
		size = max(size, v.Status.RestoreSize.Value())
	}
	return size
}
