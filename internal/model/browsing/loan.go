package browsing

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// CheckLendable tells why a browse may not borrow pv. Only a PV that points at its tombstone may be lent: no claim has it,
// nobody has been promised it, and it can be put back exactly as it was. note may be nil. all has every PV of the cluster.
func CheckLendable(wanted Volume, pv *corev1.PersistentVolume, note *retention.Note, all []*corev1.PersistentVolume) error {
	ref := pv.Spec.ClaimRef
	tombstoned := ref != nil && ref.UID == pv.UID
	block := ptr.Deref(pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem) == corev1.PersistentVolumeBlock
	switch {
	case note != nil && note.Swap != nil:
		return fmt.Errorf("swap %s is working on PV %q; wait for it", note.Swap.Name, pv.Name)
	case IsLent(pv):
		return fmt.Errorf("PV %q is being browsed in pod %s; end that browse, or delete that pod", pv.Name, ClaimOf(pv).Pod)
	case !tombstoned && pv.Status.Phase == corev1.VolumeBound:
		return fmt.Errorf("PV %q belongs to a claim; take a snapshot, and browse that", pv.Name)
	case note == nil || (!note.Kept() && !note.LeftBehind):
		return fmt.Errorf("PV %q is not a volume that csi-ordinal keeps; bind it to a PVC of your own to look inside", pv.Name)
	case !tombstoned:
		return fmt.Errorf("PV %q has been freed or reserved for a claim, so it is no longer only kept", pv.Name)
	case pv.DeletionTimestamp != nil || pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return fmt.Errorf("PV %q is being deleted", pv.Name)
	case block && !wanted.Block:
		return fmt.Errorf("PV %q is a block device, and claim %s is for a file system", pv.Name, wanted.Claim)
	case !block && wanted.Block:
		return fmt.Errorf("PV %q has a file system, and claim %s is for a block device", pv.Name, wanted.Claim)
	case placement.Unlocated(pv):
		return fmt.Errorf("PV %q is a hostPath that does not say which node has its files; give it a nodeAffinity", pv.Name)
	}
	return retention.CheckNoTwinInUse(pv, "", all)
}
