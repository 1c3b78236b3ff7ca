package standin

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/csi-translation-lib/plugins"

	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// CheckInTree tells why a second PV would not let pv be snapshotted.
func CheckInTree(pv *corev1.PersistentVolume) error {
	migrated := volumes.Migrated(pv)
	switch {
	case pv.Spec.CSI != nil:
		return fmt.Errorf("PV %q is a CSI volume, which needs no second PV", pv.Name)
	case migrated == nil:
		return fmt.Errorf("PV %q is an in-tree volume that no CSI driver serves, so Kubernetes cannot snapshot it", pv.Name)
	case pv.Spec.VsphereVolume != nil:
		return fmt.Errorf("PV %q is an in-tree volume of vSphere, whose CSI driver does not snapshot those", pv.Name)
	case pv.Spec.GCEPersistentDisk != nil && strings.Contains(migrated.Spec.CSI.VolumeHandle, "/zones/"+plugins.UnspecifiedValue+"/"):
		// Another zone may have another disk of this name.
		return fmt.Errorf("PV %q is an in-tree volume that does not say which zone its disk is in; give it the label %s",
			pv.Name, corev1.LabelTopologyZone)
	}
	return nil
}

// Disk is the name under which the CSI driver snapshots an in-tree PV's disk. An in-tree GCE PV names no project, and
// the driver's CreateSnapshot does not fill one in. So the project is that of the nodes, as it is for the attacher.
func Disk(pv *corev1.PersistentVolume, nodes []storagev1.CSINode) (volumes.Volume, error) {
	if err := CheckInTree(pv); err != nil {
		return volumes.Volume{}, err
	}
	disk := volumes.HeldUnder(pv)
	if disk.Driver != plugins.GCEPDDriverName {
		return disk, nil
	}
	ids := map[string]bool{}
	for _, node := range nodes {
		for _, driver := range node.Spec.Drivers {
			if driver.Name != disk.Driver {
				continue
			}
			if id, err := csitranslation.New().RepairVolumeHandle(disk.Driver, volumes.HeldUnder(pv).ID, driver.NodeID); err == nil {
				disk.ID, ids[id] = id, true
			}
		}
	}
	if len(ids) != 1 {
		return volumes.Volume{}, fmt.Errorf("PV %q names no project, and the nodes of driver %q are in %d projects, not in one", pv.Name, disk.Driver, len(ids))
	}
	return disk, nil
}
