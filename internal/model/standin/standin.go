// Package standin describes the two objects through which a migrated in-tree PV is snapshotted: a stand-in claim
// beside the real claim, and a second PV, which is the CSI form of the same disk. It does no I/O.
package standin

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Name is that of the stand-in through which the VolumeSnapshot snapshot is taken of source. It depends on the claim's
// UID, so that the snapshot never captures a later claim of the same name. It does not end in a number, as a member's claim does.
func Name(source v1alpha1.Claim, snapshot string) string {
	const room = 200
	prefix := source.Name
	if len(prefix) > room {
		prefix = "claim"
	}
	return fmt.Sprintf("%s-%.16s-stand-in", prefix, volumes.Hash(string(source.UID), snapshot))
}

func pvName(namespace, standIn string) string { return "second-" + volumes.Hash(namespace, standIn) }

// Claim is the stand-in for source. It names its PV and no class, so nothing is provisioned for it, and it binds no other PV.
func Claim(source *corev1.PersistentVolumeClaim, snapshot string, size resource.Quantity) *corev1.PersistentVolumeClaim {
	name := Name(v1alpha1.ClaimFor(source), snapshot)
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: source.Namespace, Name: name,
			Annotations: map[string]string{v1alpha1.SourceClaimAnnotation: source.Name, v1alpha1.ForSnapshotAnnotation: snapshot},
		},
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: pvName(source.Namespace, name), StorageClassName: new(""), VolumeMode: source.Spec.VolumeMode,
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}
}

// Is tells whether claim is a stand-in. It reads only fields that cannot be edited, so a claim with data never becomes one.
func Is(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.VolumeName == pvName(claim.Namespace, claim.Name)
}

// IsPV tells whether pv is the second PV of a stand-in.
func IsPV(pv *corev1.PersistentVolume) bool {
	return pv.Labels[v1alpha1.SecondPVLabel] == v1alpha1.SecondForSnapshot
}

// PV is the second PV that gives disk to a stand-in. No node meets its affinity, so no kubelet mounts it.
func PV(standIn *corev1.PersistentVolumeClaim, disk volumes.Volume) *corev1.PersistentVolume {
	nowhere := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: v1alpha1.SecondPVLabel, Operator: corev1.NodeSelectorOpExists},
		{Key: v1alpha1.SecondPVLabel, Operator: corev1.NodeSelectorOpDoesNotExist},
	}}
	pv := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: standIn.Spec.VolumeName},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: disk.Driver, VolumeHandle: disk.ID, ReadOnly: true},
			},
			ClaimRef:     v1alpha1.ClaimFor(standIn).Reference(),
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{nowhere}}},
			Capacity:     corev1.ResourceList{corev1.ResourceStorage: *standIn.Spec.Resources.Requests.Storage()},
			AccessModes:  []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			VolumeMode:   standIn.Spec.VolumeMode,
		},
	}
	volumes.MakeSecond(pv, v1alpha1.SecondForSnapshot)
	return pv
}
