package volumes

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/csi-translation-lib/plugins"
)

// HeldUnder is the name under which kubelet mounts pv, and so the name of its Mount hold.
// It differs from [Identity] only for an in-tree PV that Kubernetes hands to a CSI driver.
func HeldUnder(pv *corev1.PersistentVolume) Volume {
	if migrated := Migrated(pv); migrated != nil {
		return Identity(migrated)
	}
	return Identity(pv)
}

// HoldIndex is the same for a PV's [HeldUnder] and for every volume that [HeldAs] accepts for that PV. Others may share it.
func HoldIndex(volume Volume) string {
	return volume.Driver + "/" + volume.ID[strings.LastIndex(volume.ID, "/")+1:]
}

// HeldAs tells whether a hold of either kind on the volume held is a hold on pv.
func HeldAs(pv *corev1.PersistentVolume, held Volume) bool {
	under := HeldUnder(pv)
	if under.Driver != plugins.GCEPDDriverName || held.Driver != under.Driver {
		return held == under
	}
	// An in-tree GCE PV names no project, and may name no zone. The attacher fills them in from the node's ID.
	parts, heldParts := strings.Split(under.ID, "/"), strings.Split(held.ID, "/")
	if len(parts) != len(heldParts) {
		return false
	}
	for i, part := range parts {
		if part != heldParts[i] && part != plugins.UnspecifiedValue {
			return false
		}
	}
	return true
}
