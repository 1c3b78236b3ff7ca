package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

const (
	setName     = "db"
	template    = "data"
	members     = 3
	volumeBytes = 1 << 30
)

// objects stands in for the API server: the proxies read its file.
type objects struct {
	file      string
	set       *appsv1.StatefulSet
	claims    map[int]*corev1.PersistentVolumeClaim // by ordinal
	snapshots []runtime.Object
}

func newObjects(file string) objects {
	labels := map[string]string{"app": setName}
	return objects{file: file, claims: map[int]*corev1.PersistentVolumeClaim{}, set: &appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"},
		ObjectMeta: newMeta(setName, nil),
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(members)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
				ObjectMeta: metav1.ObjectMeta{Name: template},
				Spec: corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources: corev1.VolumeResourceRequirements{
						Requests: corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(volumeBytes, resource.BinarySI)},
					},
				},
			}},
		},
	}}
}

func newMeta(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, UID: uuid.NewUUID(), Labels: labels, CreationTimestamp: metav1.Now()}
}

// newClaim makes a member's claim as the StatefulSet controller does, in place of any earlier one.
func (o *objects) newClaim(ordinal int) *corev1.PersistentVolumeClaim {
	o.claims[ordinal] = &corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: newMeta(fmt.Sprintf("%s-%s-%d", template, setName, ordinal), o.set.Spec.Selector.MatchLabels),
		Spec:       o.set.Spec.VolumeClaimTemplates[0].Spec,
	}
	return o.claims[ordinal]
}

// addSnapshot describes what the driver took, as the snapshot controller does.
func (o *objects) addSnapshot(name string, ordinal int, taken *csi.Snapshot) {
	claim := o.claims[ordinal].Name
	meta := newMeta(name+"-"+claim, map[string]string{
		v1alpha1.SnapshotLabel: name, v1alpha1.SetLabel: setName, v1alpha1.TemplateLabel: template, v1alpha1.OrdinalLabel: strconv.Itoa(ordinal),
	})
	content := "snapcontent-" + string(meta.UID)
	o.snapshots = append(o.snapshots, &snapshotv1.VolumeSnapshot{
		TypeMeta:   metav1.TypeMeta{APIVersion: snapshotv1.SchemeGroupVersion.String(), Kind: "VolumeSnapshot"},
		ObjectMeta: meta,
		Spec:       snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &claim}},
		Status: &snapshotv1.VolumeSnapshotStatus{
			BoundVolumeSnapshotContentName: &content,
			CreationTime:                   new(metav1.NewTime(taken.GetCreationTime().AsTime())),
			ReadyToUse:                     new(taken.GetReadyToUse()),
			RestoreSize:                    resource.NewQuantity(taken.GetSizeBytes(), resource.BinarySI),
		},
	}, &snapshotv1.VolumeSnapshotContent{
		TypeMeta:   metav1.TypeMeta{APIVersion: snapshotv1.SchemeGroupVersion.String(), Kind: "VolumeSnapshotContent"},
		ObjectMeta: metav1.ObjectMeta{Name: content},
		Spec: snapshotv1.VolumeSnapshotContentSpec{
			VolumeSnapshotRef: corev1.ObjectReference{Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID},
			Driver:            reference.DefaultName,
			DeletionPolicy:    snapshotv1.VolumeSnapshotContentDelete,
			Source:            snapshotv1.VolumeSnapshotContentSource{VolumeHandle: new(taken.GetSourceVolumeId())},
			SourceVolumeMode:  new(corev1.PersistentVolumeFilesystem),
		},
		Status: &snapshotv1.VolumeSnapshotContentStatus{
			SnapshotHandle: new(taken.GetSnapshotId()), ReadyToUse: new(taken.GetReadyToUse()), RestoreSize: new(taken.GetSizeBytes()),
		},
	})
}

// save replaces the file at once, so that no proxy reads half of it.
func (o *objects) save() error {
	all := append([]runtime.Object{o.set}, o.snapshots...)
	for _, ordinal := range slices.Sorted(maps.Keys(o.claims)) {
		all = append(all, o.claims[ordinal])
	}
	var content bytes.Buffer
	for _, object := range all {
		content.WriteString("---\n")
		if err := json.NewEncoder(&content).Encode(object); err != nil {
			return fmt.Errorf("encode the objects file: %w", err)
		}
	}
	if err := os.WriteFile(o.file+".new", content.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(o.file+".new", o.file)
}
