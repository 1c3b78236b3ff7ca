package pvc

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// Scratch has none of the real claim's labels or annotations, so no tool takes it for one of its own.
func Scratch(swap *v1alpha1.VolumeSwap, planned v1alpha1.SwapClaim, name, node string) (*corev1.PersistentVolumeClaim, error) {
	model, err := On(planned, nil, "")
	if err != nil {
		return nil, err
	}
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: swap.SourceNamespace(), Name: name,
			Labels:      map[string]string{v1alpha1.SwapLabel: string(swap.UID)},
			Annotations: map[string]string{volume.AnnSelectedNode: node},
		},
		Spec: EmptyLike(model),
	}, nil
}

// EmptyLike asks for a new, empty volume that would fit model.
func EmptyLike(model *corev1.PersistentVolumeClaim) corev1.PersistentVolumeClaimSpec {
	size := model.Spec.Resources.Requests.Storage()
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: model.Spec.AccessModes, VolumeMode: model.Spec.VolumeMode,
		StorageClassName: model.Spec.StorageClassName, VolumeAttributesClassName: model.Spec.VolumeAttributesClassName,
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
	}
}

// FillFrom makes a scratch claim ask for a ready snapshot's data, and for room for that.
func FillFrom(scratch *corev1.PersistentVolumeClaim, snapshot *snapshotv1.VolumeSnapshot) {
	scratch.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Name: snapshot.Name}
	if size := snapshot.Status.RestoreSize; size != nil && size.Cmp(*scratch.Spec.Resources.Requests.Storage()) > 0 {
		scratch.Spec.Resources.Requests[corev1.ResourceStorage] = *size
	}
}

// Confine makes the selected node's zone the only one that a proxy allows, if the driver has zones at all.
// selected-node alone only puts that zone first.
func Confine(scratch *corev1.PersistentVolumeClaim, selected *storagev1.CSINode, driver string) {
	if entry := placement.Registration(selected, driver); entry != nil && len(entry.TopologyKeys) > 0 {
		scratch.Annotations[v1alpha1.TargetNodeAnnotation] = selected.Name
	}
}

// ScratchName has never been used, and does not end in a number, as a member's claim does.
func ScratchName(swap *v1alpha1.VolumeSwap, claim string) string {
	const room = 200
	if len(claim) > room {
		claim = fmt.Sprintf("%x", sha256.Sum256([]byte(claim)))
	}
	return fmt.Sprintf("%s%sr%d", claim, ScratchMark(swap), swap.Status.Round)
}

// IsScratch tells whether a claim or a snapshot has a name that a swap or the populator gives its own.
func IsScratch(name string) bool { return scratchMark.MatchString(name) || PopulatedBy(name) != "" }

var scratchMark = regexp.MustCompile(`-swap-[0-9a-f]{8}-r[0-9]+`)

// ScratchMark is in the name of each of a swap's scratch claims.
func ScratchMark(swap *v1alpha1.VolumeSwap) string { return fmt.Sprintf("-swap-%.8s-", swap.UID) }
