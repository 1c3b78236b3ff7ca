// Package volumes reads PersistentVolumes and their claims.
package volumes

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Bound tells whether claim and pv have each other. A name alone may be that of an earlier claim.
func Bound(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	return claim != nil && pv != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == claim.UID && claim.Spec.VolumeName == pv.Name
}

// ManyNodes tells whether any of modes lets several nodes have a volume at once. Such a volume is not guarded.
func ManyNodes(modes []corev1.PersistentVolumeAccessMode) bool {
	return slices.Contains(modes, corev1.ReadWriteMany) || slices.Contains(modes, corev1.ReadOnlyMany)
}

// Identity is the backend's name for pv's disk. For an in-tree PV, the driver is the volume plugin.
func Identity(pv *corev1.PersistentVolume) Volume {
	inTree := func(plugin, id string) Volume { return Volume{Driver: "kubernetes.io/" + plugin, ID: id} }
	switch s := pv.Spec; {
	case s.CSI != nil:
		return Volume{Driver: s.CSI.Driver, ID: s.CSI.VolumeHandle}
	case s.AWSElasticBlockStore != nil:
		return inTree("aws-ebs", s.AWSElasticBlockStore.VolumeID)
	case s.GCEPersistentDisk != nil:
		return inTree("gce-pd", s.GCEPersistentDisk.PDName)
	case s.AzureDisk != nil:
		return inTree("azure-disk", s.AzureDisk.DataDiskURI)
	case s.AzureFile != nil:
		return inTree("azure-file", s.AzureFile.ShareName)
	case s.Cinder != nil:
		return inTree("cinder", s.Cinder.VolumeID)
	case s.VsphereVolume != nil:
		return inTree("vsphere-volume", s.VsphereVolume.VolumePath)
	case s.PortworxVolume != nil:
		return inTree("portworx-volume", s.PortworxVolume.VolumeID)
	case s.NFS != nil:
		return inTree("nfs", s.NFS.Server+":"+s.NFS.Path)
	case s.ISCSI != nil:
		return inTree("iscsi", fmt.Sprintf("%s/%d", s.ISCSI.IQN, s.ISCSI.Lun))
	case s.HostPath != nil:
		return inTree("host-path", s.HostPath.Path)
	case s.Local != nil:
		return inTree("local-volume", s.Local.Path)
	}
	return inTree("other", pv.Name)
}

// maxTopology bounds the entries that one PV's node affinity can multiply out to.
const maxTopology = 64

// Topology is pv's node affinity as CSI topology entries. Only "In" requirements can be written so.
func Topology(pv *corev1.PersistentVolume) []v1alpha1.Segments {
	if pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
		return nil
	}
	var topology []v1alpha1.Segments
	for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
		entries := []v1alpha1.Segments{{}}
		for _, requirement := range term.MatchExpressions {
			if requirement.Operator == corev1.NodeSelectorOpIn {
				entries = multiply(entries, requirement)
			}
		}
		if len(entries) > 0 && len(entries[0]) > 0 {
			topology = append(topology, entries...)
		}
	}
	return topology[:min(len(topology), maxTopology)]
}

func multiply(entries []v1alpha1.Segments, requirement corev1.NodeSelectorRequirement) []v1alpha1.Segments {
	var product []v1alpha1.Segments
	for _, entry := range entries {
		for _, value := range requirement.Values[:min(len(requirement.Values), maxTopology-len(product))] {
			wider := maps.Clone(entry)
			wider[requirement.Key] = value
			product = append(product, wider)
		}
	}
	return product
}

// AttachmentName is the name that Kubernetes gives the VolumeAttachment of volume on node.
func AttachmentName(volume Volume, node string) string {
	return fmt.Sprintf("csi-%x", sha256.Sum256([]byte(volume.ID+volume.Driver+node)))
}
