package gate

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// DeleteSecondPV asks to delete the object of a second PV, and leave its disk unharmed.
type DeleteSecondPV struct {
	PV *corev1.PersistentVolume
	// Owner is the PV that the disk stays with. A stand-in's PV needs none, since it never had the disk.
	Owner *corev1.PersistentVolume
}

func (d DeleteSecondPV) refusal() *Refusal {
	switch policy := d.PV.Spec.PersistentVolumeReclaimPolicy; {
	case !volumes.IsSecond(d.PV):
		return no(NotOurs, "PV %q is not a second PV", d.PV.Name)
	case policy != corev1.PersistentVolumeReclaimRetain:
		return no(Unprotected, "PV %q has the reclaim policy %s", d.PV.Name, policy)
	case standin.IsPV(d.PV):
	case d.Owner == nil || d.Owner.DeletionTimestamp != nil || volumes.IsSecond(d.Owner) || volumes.Identity(d.Owner) != volumes.Identity(d.PV):
		return no(InUse, "no other PV is known to have the disk of PV %q", d.PV.Name)
	}
	return nil
}
