package gate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Binding is a bound volume's claim, with what could delete that claim.
type Binding struct {
	// Claim is nil if it has gone.
	Claim *corev1.PersistentVolumeClaim
	// NamespaceLeaving is true if the claim's namespace is being deleted.
	NamespaceLeaving bool
	// OwnerLeaving is true if a pod, StatefulSet or Deployment that owns the claim, by UID, is being deleted or has gone.
	// The garbage collector can take minutes to delete the claim after that.
	OwnerLeaving bool
}

// Leaving tells whether the claim has gone or is about to go.
func (b Binding) Leaving() bool {
	return b.Claim == nil || b.Claim.DeletionTimestamp != nil || b.NamespaceLeaving || b.OwnerLeaving
}

// Unprotect asks to take the note off a bound or an Available PV, and to give the PV its own reclaim policy back.
type Unprotect struct {
	PV      *corev1.PersistentVolume
	Note    *retention.Note
	Binding Binding
	// SharedWith names a PV that csi-ordinal keeps, and whose files lie in this volume's folder.
	SharedWith string
	Now        time.Time
}

func (u Unprotect) refusal() *Refusal {
	note := u.Note
	available := u.PV.Status.Phase == corev1.VolumeAvailable && (u.PV.Spec.ClaimRef == nil || u.PV.Spec.ClaimRef.UID == "")
	switch {
	case retention.Pinned(u.PV):
		return pinned(u.PV)
	case note.Swap != nil:
		return swapping(note)
	case note.For != "":
		return no(Kept, "keep-for protects it")
	case note.Until != nil || note.LeftBehind || (note.Promised != nil && u.Now.Before(note.Promised.Time)):
		return no(Kept, "it was kept for another claim, and keeps that time")
	case u.SharedWith != "":
		return no(SharedStorage, "deleting its folder would delete the files of the kept PV %q", u.SharedWith)
	case note.Probation != nil && u.Now.Before(note.Probation.Until.Time):
		return no(Probation, "its swap has only just ended")
	case !available && (u.Binding.Leaving() || !volumes.Bound(u.Binding.Claim, u.PV)):
		return no(ClaimLeaving, "its claim, or an owner of that claim, is being deleted")
	}
	return nil
}

func pinned(pv *corev1.PersistentVolume) *Refusal {
	return no(Pinned, "it is pinned; to end that, run: kubectl annotate pv %s %s-", pv.Name, v1alpha1.PinAnnotation)
}

func swapping(note *retention.Note) *Refusal {
	return no(InUse, "swap %s/%s is working on it", note.Swap.Namespace, note.Swap.Name)
}

// DeleteClaim asks to delete a claim and leave its volume unharmed.
type DeleteClaim struct {
	Claim *corev1.PersistentVolumeClaim
	// PV is the one that points at the claim, or nil.
	PV *corev1.PersistentVolume
	// Making is the claim's class, while the driver may be making a volume that is not known to be separate storage.
	Making *storagev1.StorageClass
}

func (d DeleteClaim) refusal() *Refusal {
	if d.PV != nil && d.PV.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
		return no(Unprotected, "PV %q has the reclaim policy %s", d.PV.Name, d.PV.Spec.PersistentVolumeReclaimPolicy)
	}
	if d.PV != nil || d.Making == nil || len(volumes.FolderParameters(d.Making)) == 0 || retains(d.Making) {
		return nil
	}
	// The provisioner deletes a volume that it finishes after the claim has gone.
	return no(SharedStorage, "the driver has not finished its volume, which may share a folder with another; "+
		"if the driver never will, and has made nothing, delete that claim yourself")
}
