package gate

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// DeleteSecondPV asks to delete the object of a second PV, and leave its disk unharmed.
type DeleteSecondPV struct{ PV *corev1.PersistentVolume }

func (d DeleteSecondPV) refusal() *Refusal {
	switch policy := d.PV.Spec.PersistentVolumeReclaimPolicy; {
	case !volumes.IsSecond(d.PV):
		return no(NotOurs, "PV %q is not a second PV", d.PV.Name)
	case policy != corev1.PersistentVolumeReclaimRetain:
		return no(Unprotected, "PV %q has the reclaim policy %s", d.PV.Name, policy)
	}
	return nil
}
