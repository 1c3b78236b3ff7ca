package lifecycle

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// The states that no record stores, since they are read from live objects. A claim's or a PV's phase is a state too.
const (
	// Protected means that the volume is bound, and will be kept if it loses its claim.
	Protected v1alpha1.State = "Protected"
	// Terminating means that somebody has deleted the bound claim or its PV.
	Terminating v1alpha1.State = "Terminating"
	// Swapping means that the volume has no claim while a swap works on it.
	Swapping v1alpha1.State = "Swapping"
)

// VolumeObjects are what Kubernetes has of one volume. Any may be nil, but not all.
type VolumeObjects struct {
	// Claim is set only while it has the volume, or waits for one.
	Claim *corev1.PersistentVolumeClaim
	PV    *corev1.PersistentVolume
	// Note is the one on PV.
	Note   *retention.Note
	Record *v1alpha1.VolumeRecord
}

// StateOf says where a volume is in its life. Live objects count for more than the record, which may lag.
func StateOf(v VolumeObjects) v1alpha1.State {
	if v.PV == nil && v.Record != nil {
		// A claim's phase does not show that its request was refused, or that its PV has gone.
		if stored := v.Record.Status.State; v.Claim == nil || stored == v1alpha1.Refused || stored == v1alpha1.LeftBehind {
			return stored
		}
	}
	if v.Claim != nil {
		return v.stateWithClaim()
	}
	phase, policy := v.PV.Status.Phase, v.PV.Spec.PersistentVolumeReclaimPolicy
	switch {
	case v.Note == nil && phase == corev1.VolumeReleased && policy == corev1.PersistentVolumeReclaimRetain:
		return v1alpha1.LeftBehind
	case v.Note == nil, v.KeptForAnotherClaim():
	case v.Note.Swap != nil:
		return Swapping
	case v.Note.Kept():
		return v1alpha1.Kept
	case v.Note.LeftBehind:
		return v1alpha1.LeftBehind
	}
	return v1alpha1.State(phase)
}

func (v VolumeObjects) stateWithClaim() v1alpha1.State {
	deleted := v.Claim.DeletionTimestamp != nil || (v.PV != nil && v.PV.DeletionTimestamp != nil)
	switch {
	case v.Claim.Status.Phase != corev1.ClaimBound:
	case deleted && (v.Note == nil || v.Note.Swap == nil): // a swap deletes claims on purpose
		return Terminating
	case v.Note != nil && v.Note.For != "":
		return Protected
	}
	return v1alpha1.State(v.Claim.Status.Phase)
}

// KeptForAnotherClaim tells whether a kept volume is bound to another claim than the one that it is kept for.
func (v VolumeObjects) KeptForAnotherClaim() bool {
	if !v.Note.Kept() || v.PV.Status.Phase != corev1.VolumeBound {
		return false
	}
	ref := v.PV.Spec.ClaimRef
	return ref != nil && ref.UID != v.PV.UID && (ref.Namespace != v.Note.Claim.Namespace || ref.Name != v.Note.Claim.Name)
}

// Unclaimed tells whether a volume in this state has lost its claim and may still exist.
func Unclaimed(state v1alpha1.State) bool {
	phase := corev1.PersistentVolumePhase(state)
	return state == v1alpha1.Kept || state == v1alpha1.LeftBehind || phase == corev1.VolumeReleased || phase == corev1.VolumeFailed
}
