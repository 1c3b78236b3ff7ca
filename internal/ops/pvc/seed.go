package pvc

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// This file has the claims of a member that has no volume.

// FromTemplate is the claim that slot's StatefulSet would create.
func FromTemplate(slot member.Slot) *corev1.PersistentVolumeClaim {
	template := sift.Named(lookup.Pointers(slot.Set.ClaimTemplates), slot.Template).DeepCopy()
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: slot.Set.Namespace, Name: slot.Claim(),
			Labels: labels.Merge(template.Labels, slot.Set.ClaimLabels), Annotations: template.Annotations,
		},
		Spec: template.Spec,
	}
}

// Unrelated asks for a volume like that of model. It has none of model's labels, annotations or owners, by which a GitOps
// tool, Helm or a selector would take it for a part of the original.
func Unrelated(model *corev1.PersistentVolumeClaim, namespace, name string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: EmptyLike(model)}
	claim.Spec.StorageClassName, claim.Status.Capacity = volumes.ClassName(model), model.Status.Capacity
	return claim
}

// Bar keeps a claim that names no PV from getting a volume, and so keeps its pods from starting. Kubernetes takes the claim
// for one that has lost its volume, so it neither binds it nor calls a provisioner. Unlike a change to the spec, this can be
// taken back, so the claim never has to be deleted, and nobody gets the chance to create an empty one in its place.
func Bar(claim *corev1.PersistentVolumeClaim, swap types.UID) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, v1alpha1.SeedAnnotation, string(swap))
	claim.Annotations[volume.AnnBindCompleted] = "yes"
}

// Unbar takes [Bar] back.
func Unbar(claim *corev1.PersistentVolumeClaim) {
	if BarredBy(claim) != "" {
		delete(claim.Annotations, v1alpha1.SeedAnnotation)
		delete(claim.Annotations, volume.AnnBindCompleted)
	}
}

// UnbarArgs are those of the kubectl command that does what [Unbar] does.
func UnbarArgs(claim string) []string {
	return []string{"annotate", "pvc", claim, v1alpha1.SeedAnnotation + "-", volume.AnnBindCompleted + "-"}
}

// BarredBy is the UID of the swap that has barred claim. It is empty for any other claim, and for nil.
func BarredBy(claim *corev1.PersistentVolumeClaim) types.UID {
	if claim == nil || claim.Spec.VolumeName != "" {
		return ""
	}
	return types.UID(claim.Annotations[v1alpha1.SeedAnnotation])
}

// Barred is the claim to create while its volume is not ready. pv is nil if that has not been made yet.
func Barred(
	swap *v1alpha1.VolumeSwap, planned v1alpha1.SwapClaim, pv *corev1.PersistentVolume,
) (*corev1.PersistentVolumeClaim, error) {
	claim, err := On(planned, pv, "")
	if err != nil {
		return nil, err
	}
	claim.Spec.VolumeName = ""
	Bar(claim, swap.UID)
	return claim, nil
}
