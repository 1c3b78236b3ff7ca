package retention

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// CheckNamespace tells why pv, which has no claim now, may not go into namespace. It goes back only to
// the namespace, by UID, that it came from, unless its record allows another. record may be nil.
func CheckNamespace(pv *corev1.PersistentVolume, note *Note, namespace *corev1.Namespace, record *v1alpha1.VolumeRecord) error {
	ref := pv.Spec.ClaimRef
	var own bool
	switch {
	case record != nil && record.Status.PV != nil && record.Status.PV.UID == pv.UID && record.Annotations[v1alpha1.AllowNamespaceAnnotation] == namespace.Name:
		own = true
	case note != nil && note.NamespaceUID != "":
		own = note.NamespaceUID == namespace.UID
	case ref == nil:
		own = true // Kubernetes would give it to any claim
	case ref.Namespace == namespace.Name:
		// A reservation is by name. A released PV that is older than the namespace may be an earlier one's.
		own = ref.UID == "" || namespace.CreationTimestamp.Before(&pv.CreationTimestamp)
	}
	if own {
		return nil
	}
	return &advice.Error{
		Reason: reasons.Source,
		Message: fmt.Sprintf("PV %q is not known to have come from this namespace, and may be from an earlier one of its name; "+
			"a cluster admin can allow it with:", pv.Name),
		Remedies: []advice.Command{advice.Kubectl(AllowArgs(pv.Name, namespace.Name)...)},
	}
}

// CheckWhole refuses a PV that has only a part of a volume's data. note may be nil.
func CheckWhole(pv *corev1.PersistentVolume, note *Note) error {
	swap, marked := pv.Annotations[v1alpha1.UnfinishedCopyAnnotation]
	// A PV that a later swap has taken from its claim has been in use since.
	if !marked || (note != nil && note.ReplacedBy != "" && note.ReplacedBy != swap) {
		return nil
	}
	return fmt.Errorf("PV %s has an UNFINISHED copy, which swap %s began, so it may lack files; if you know better, remove its annotation %s",
		pv.Name, swap, v1alpha1.UnfinishedCopyAnnotation)
}

// AllowArgs are those of the kubectl command with which a cluster admin lets a PV go into namespace.
func AllowArgs(pv, namespace string) []string {
	return []string{"annotate", "--overwrite", "volumerecord", pv, v1alpha1.AllowNamespaceAnnotation + "=" + namespace}
}

// CheckServes tells why pv cannot stand behind claim, size aside.
func CheckServes(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) error {
	if volumes.IsSecond(pv) {
		return fmt.Errorf("PV %q is a second PV, whose disk belongs to another PV", pv.Name)
	}
	has, wants := ptr.Deref(pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem), ptr.Deref(claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	if has != wants {
		return fmt.Errorf("PV %q is a %s volume, and claim %q is for a %s one", pv.Name, has, claim.Name, wants)
	}
	for _, mode := range claim.Spec.AccessModes {
		if !slices.Contains(pv.Spec.AccessModes, mode) {
			return fmt.Errorf("PV %q lacks the access mode %s, which claim %q asks for", pv.Name, mode, claim.Name)
		}
	}
	return nil
}

// CheckFits tells why Kubernetes would not bind pv to claim as it is.
func CheckFits(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) error {
	if has, wants := pv.Spec.Capacity.Storage(), claim.Spec.Resources.Requests.Storage(); has.Cmp(*wants) < 0 {
		return fmt.Errorf("PV %q has %s, and claim %q asks for %s", pv.Name, has, claim.Name, wants)
	}
	if has, wants := ptr.Deref(pv.Spec.VolumeAttributesClassName, ""), ptr.Deref(claim.Spec.VolumeAttributesClassName, ""); has != wants {
		return fmt.Errorf("PV %q has the attributes class %q, and claim %q asks for %q", pv.Name, has, claim.Name, wants)
	}
	return CheckServes(pv, claim)
}

// SameVolume tells whether a and b may be two PVs of one disk.
func SameVolume(a, b *corev1.PersistentVolume) bool {
	return volumes.Identity(a) == volumes.Identity(b) || sameDisk(a, b)
}

// sameDisk sees through the ways to write one in-tree disk's ID, such as aws://us-east-1a/vol-1 and a CSI driver's vol-1.
func sameDisk(a, b *corev1.PersistentVolume) bool {
	lastPart := func(pv *corev1.PersistentVolume) string { return path.Base(volumes.Identity(pv).ID) }
	return (a.Spec.CSI == nil || b.Spec.CSI == nil) && !volumes.IsPath(a) && !volumes.IsPath(b) && strings.EqualFold(lastPart(a), lastPart(b))
}
