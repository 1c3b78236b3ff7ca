package rollout

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// FinishedFor is how long a finished swap or rollout stays at least.
const FinishedFor = 24 * time.Hour

// CouldGoBack tells whether an undo of swap could still give a claim its old volume. pv has that volume's name, or is nil.
func CouldGoBack(swap *v1alpha1.VolumeSwap, claim v1alpha1.SwapClaim, pv *corev1.PersistentVolume) bool {
	if swap.Status.Switched == nil || pv == nil || pv.UID != claim.OldVolume.UID {
		return false
	}
	ref := pv.Spec.ClaimRef
	isBack := pv.Status.Phase == corev1.VolumeBound && ref != nil && ref.Namespace == swap.Namespace && ref.Name == claim.Name
	return !isBack
}

// ComesBack tells whether something would create a swap or a rollout again once it is deleted: a tool that applies it from
// Git, or auto-move, which counts its tries by their swaps. It could then run with nobody asking.
func ComesBack(object metav1.Object) bool {
	_, applied := object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	_, released := object.GetAnnotations()["meta.helm.sh/release-name"]
	return applied || released || len(object.GetOwnerReferences()) > 0 ||
		slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			byAutoMove := entry.Manager == v1alpha1.ControllerName && strings.Contains(object.GetName(), "-auto-")
			return entry.Operation == metav1.ManagedFieldsOperationApply || byAutoMove
		})
}
