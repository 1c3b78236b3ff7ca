package rig

import (
	"fmt"
	"strconv"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// Size is that of every claim, request and snapshot made here.
const Size = 1 << 30

func size() corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(Size, resource.BinarySI)}
}

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID()}
}

// Set is a StatefulSet of three members, with one claim for each template.
func Set(namespace, name string, annotations policy.Annotations, templates ...string) *appsv1.StatefulSet {
	labels := map[string]string{"app": name}
	set := &appsv1.StatefulSet{ObjectMeta: meta(namespace, name), Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(3)),
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		},
	}}
	set.Annotations = annotations
	for _, template := range templates {
		claim := Claim("", template)
		claim.UID = ""
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *claim)
	}
	return set
}

// Claim is a pending ReadWriteOnce claim.
func Claim(namespace, name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: meta(namespace, name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: size()},
	}}
}

// ClaimOf is a claim as set creates it.
func ClaimOf(set *appsv1.StatefulSet, template string, ordinal int) *corev1.PersistentVolumeClaim {
	claim := Claim(set.Namespace, fmt.Sprintf("%s-%s-%d", template, set.Name, ordinal))
	claim.Labels = set.Spec.Selector.MatchLabels
	return claim
}

// ClaimFor is a claim of no class that names its PV.
func ClaimFor(pv *corev1.PersistentVolume, namespace, name string) *corev1.PersistentVolumeClaim {
	claim := Claim(namespace, name)
	claim.Spec.VolumeName, claim.Spec.StorageClassName = pv.Name, new("")
	return claim
}

// Twin is a second PV for the volume of pv, as an import makes one.
func Twin(pv *corev1.PersistentVolume) *corev1.PersistentVolume {
	twin := PV(pv.Name+"-twin", pv.Spec.CSI.Driver, pv.Spec.CSI.VolumeHandle, nil, corev1.ReadWriteOnce)
	twin.Spec.NodeAffinity = pv.Spec.NodeAffinity
	return twin
}

// PV is a CSI volume with these access modes, reserved for claim unless that is nil.
func PV(name, driver, volumeID string, claim *corev1.PersistentVolumeClaim, modes ...corev1.PersistentVolumeAccessMode) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: meta("", name), Spec: corev1.PersistentVolumeSpec{
		AccessModes:            modes,
		Capacity:               size(),
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: volumeID}},
	}}
	if claim != nil {
		pv.Spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	}
	return pv
}

// Affinity is a PV's for these zones.
func Affinity(zones ...string) *corev1.VolumeNodeAffinity {
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: ZoneKey, Operator: corev1.NodeSelectorOpIn, Values: zones}},
	}}}}
}

// NodeIn is a Node in zone, and the CSINode that says that driver runs on it.
func NodeIn(name, zone, driver string) (*corev1.Node, *storagev1.CSINode) {
	node := &corev1.Node{ObjectMeta: meta("", name)}
	node.Labels = map[string]string{ZoneKey: zone, corev1.LabelHostname: name}
	return node, &storagev1.CSINode{ObjectMeta: meta("", name), Spec: storagev1.CSINodeSpec{
		Drivers: []storagev1.CSINodeDriver{{Name: driver, NodeID: "id-" + name, TopologyKeys: []string{ZoneKey}}},
	}}
}

// Snapshot is a ready part of set's named snapshot, which covers ordinals 0 to 2. Its handle is "handle-" and its name.
func Snapshot(driver, name string, set *appsv1.StatefulSet, template string, ordinal int, taken time.Time) (*snapshotv1.VolumeSnapshot, *snapshotv1.VolumeSnapshotContent) {
	claim := ClaimOf(set, template, ordinal).Name
	snapshot := &snapshotv1.VolumeSnapshot{ObjectMeta: meta(set.Namespace, name+"-"+claim)}
	content := &snapshotv1.VolumeSnapshotContent{ObjectMeta: meta("", "content-"+string(snapshot.UID))}
	snapshot.Labels = map[string]string{
		v1alpha1.SnapshotLabel: name, v1alpha1.SetLabel: set.Name, v1alpha1.TemplateLabel: template, v1alpha1.OrdinalLabel: strconv.Itoa(ordinal),
	}
	snapshot.Annotations = map[string]string{v1alpha1.OrdinalsAnnotation: "0,1,2"}
	snapshot.Spec.Source.PersistentVolumeClaimName = &claim
	snapshot.Status = &snapshotv1.VolumeSnapshotStatus{BoundVolumeSnapshotContentName: &content.Name, ReadyToUse: new(true), CreationTime: new(metav1.NewTime(taken))}
	content.Spec = snapshotv1.VolumeSnapshotContentSpec{
		Driver: driver, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete,
		Source:            snapshotv1.VolumeSnapshotContentSource{VolumeHandle: new("source-of-" + claim)},
		SourceVolumeMode:  new(corev1.PersistentVolumeFilesystem),
		VolumeSnapshotRef: corev1.ObjectReference{Namespace: snapshot.Namespace, Name: snapshot.Name, UID: snapshot.UID},
	}
	content.Status = &snapshotv1.VolumeSnapshotContentStatus{SnapshotHandle: new("handle-" + snapshot.Name), ReadyToUse: new(true), RestoreSize: new(int64(Size))}
	return snapshot, content
}

// Request is the provisioner's for claim, offering these zones in this order.
func Request(claim *corev1.PersistentVolumeClaim, zones ...string) *csi.CreateVolumeRequest {
	request := &csi.CreateVolumeRequest{
		Name:               "pvc-" + string(claim.UID),
		CapacityRange:      &csi.CapacityRange{RequiredBytes: Size},
		VolumeCapabilities: []*csi.VolumeCapability{Capability(csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER, false)},
	}
	var entries []*csi.Topology
	for _, zone := range zones {
		entries = append(entries, &csi.Topology{Segments: map[string]string{ZoneKey: zone}})
	}
	if len(entries) > 0 {
		request.AccessibilityRequirements = &csi.TopologyRequirement{Requisite: entries, Preferred: entries}
	}
	return request
}
