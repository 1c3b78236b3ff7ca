package retention

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Twins tells whether a and b are two PVs of one volume, each for one node, so that to bind both would give it two writers.
// A wrong yes keeps a member from its data, so it leaves out folders, whose path may be each node's own, and
// takes IDs that only end alike for one disk only between an in-tree PV and a CSI one.
func Twins(a, b *corev1.PersistentVolume) bool {
	if a.UID == b.UID || volumes.ManyNodes(a.Spec.AccessModes) || volumes.ManyNodes(b.Spec.AccessModes) || volumes.IsPath(a) {
		return false
	}
	if volumes.IsSecond(a) || volumes.IsSecond(b) { // no pod is given a second PV
		return false
	}
	migrated := (a.Spec.CSI == nil) != (b.Spec.CSI == nil) && a.Spec.ISCSI == nil && b.Spec.ISCSI == nil
	return volumes.Identity(a) == volumes.Identity(b) || (migrated && sameDisk(a, b))
}

// BoundTwin is nil if pv has none. replaced names a PV that is about to lose its claim, and does not count.
func BoundTwin(pv *corev1.PersistentVolume, replaced string, all []*corev1.PersistentVolume) *corev1.PersistentVolume {
	return sift.First(all, func(other *corev1.PersistentVolume) bool {
		return other.Status.Phase == corev1.VolumeBound && other.Name != replaced && Twins(pv, other)
	})
}

// CheckNoTwinInUse says so if pv has a [BoundTwin].
func CheckNoTwinInUse(pv *corev1.PersistentVolume, replaced string, all []*corev1.PersistentVolume) error {
	if twin := BoundTwin(pv, replaced, all); twin != nil {
		return fmt.Errorf("PV %q cannot be used while PV %q, which has the same volume, is bound; set that one to Retain and delete its claim", pv.Name, twin.Name)
	}
	return nil
}
