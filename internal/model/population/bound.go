package population

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// MadeFor tells a volume that was provisioned for a scratch claim from an idle PV of its class.
// Kubernetes binds such a PV whatever the claim's dataSource.
func MadeFor(pv *corev1.PersistentVolume, scratch *corev1.PersistentVolumeClaim) bool {
	return Provisioned(pv) && !pv.CreationTimestamp.Before(&scratch.CreationTimestamp)
}

// Provisioned tells whether a provisioner made pv, and Kubernetes did not pick it for its claim afterwards.
func Provisioned(pv *corev1.PersistentVolume) bool {
	_, picked := pv.Annotations[boundByController]
	return !picked && pv.Annotations[provisionedBy] != ""
}

// AsksLike tells whether scratch asks for the class and size that claim does. A quota counts only claim once it has the volume.
func AsksLike(scratch, claim *corev1.PersistentVolumeClaim) bool {
	return ptr.Equal(volumes.ClassName(scratch), volumes.ClassName(claim)) &&
		scratch.Spec.Resources.Requests.Storage().Equal(*claim.Spec.Resources.Requests.Storage())
}

// Reserved tells whether pv is set aside for claim, by its UID or by its name.
func Reserved(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	ref := pv.Spec.ClaimRef
	return ref != nil && pv.DeletionTimestamp == nil &&
		ref.Namespace == claim.Namespace && ref.Name == claim.Name && (ref.UID == "" || ref.UID == claim.UID)
}

// Bypassed says how a claim that asks for the populator has come by pv without it. It is empty for any other claim, for a PV
// that somebody chose for the claim, and once the user has accepted the PV. pv may be nil.
func Bypassed(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) string {
	if !v1alpha1.UsesPopulator(&claim.Spec) || !volumes.Bound(claim, pv) || claim.Annotations[v1alpha1.AcceptVolumeAnnotation] == pv.Name {
		return ""
	}
	_, pvPicked := pv.Annotations[boundByController]
	_, claimNamedNone := claim.Annotations[boundByController]
	notCSI := pv.Spec.CSI == nil && volumes.Migrated(pv) == nil
	switch {
	case pvPicked && claimNamedNone:
		return fmt.Sprintf("Kubernetes bound it to the idle PV %s, which has whatever was on it before", pv.Name)
	case Provisioned(pv) && (strings.HasSuffix(pv.Name, string(claim.UID)) || (notCSI && claim.CreationTimestamp.Before(&pv.CreationTimestamp))):
		return fmt.Sprintf("the provisioner %s ignored its dataSourceRef, and made the EMPTY PV %s", pv.Annotations[provisionedBy], pv.Name)
	}
	return ""
}
