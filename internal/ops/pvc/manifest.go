// Package pvc builds the claims that a swap and the populator create.
package pvc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// The finalizers with which Kubernetes keeps a claim for a pod, and for a snapshot that is being taken.
const (
	Protection         = "kubernetes.io/pvc-protection"
	SnapshotProtection = "snapshot.storage.kubernetes.io/pvc-as-source-protection"
)

// NudgeAnnotation is on a claim only while it waits to be bound.
const NudgeAnnotation = v1alpha1.Group + "/nudge"

// Manifest is claim as its user made it, on its present volume: with none of what binding,
// provisioning and the set have added since. selected-node stays, since a driver that retires a node finds its claims by that.
func Manifest(claim *corev1.PersistentVolumeClaim) string {
	plain := corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name, Labels: claim.Labels, Annotations: maps.Clone(claim.Annotations)},
		Spec:       claim.Spec,
	}
	maps.DeleteFunc(plain.Annotations, func(key, _ string) bool {
		added := strings.HasPrefix(key, "pv.kubernetes.io/") || strings.HasPrefix(key, "volume.kubernetes.io/") || key == volume.AnnBetaStorageProvisioner
		return (added && key != volume.AnnSelectedNode) || key == NudgeAnnotation || key == v1alpha1.SeedAnnotation
	})
	plain.OwnerReferences = slices.DeleteFunc(slices.Clone(claim.OwnerReferences), func(owner metav1.OwnerReference) bool {
		return owner.Kind == "StatefulSet" || owner.Kind == "Pod"
	})
	for i := range plain.OwnerReferences {
		plain.OwnerReferences[i].BlockOwnerDeletion = nil // setting it needs a right on the owner
	}
	if plain.Spec.StorageClassName == nil {
		plain.Spec.StorageClassName = new(volume.GetPersistentVolumeClaimClass(claim)) // or it would get the default class
	}
	text, _ := json.Marshal(plain) // every field can be encoded
	return string(text)
}

// Original is the claim on its old volume.
func Original(planned v1alpha1.SwapClaim) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{}
	if err := json.Unmarshal([]byte(planned.Manifest), claim); err != nil {
		return nil, fmt.Errorf("read the stored manifest of claim %s: %w", planned.Name, err)
	}
	return claim, nil
}

// On is the claim to create in front of pv, which node can reach. pv is nil if it has not been made yet.
func On(planned v1alpha1.SwapClaim, pv *corev1.PersistentVolume, node string) (*corev1.PersistentVolumeClaim, error) {
	claim, err := Original(planned)
	if err != nil || (pv != nil && pv.UID == planned.OldVolume.UID) {
		return claim, err
	}
	if err := reshape(claim, planned); err != nil {
		return nil, err
	}
	claim.Spec.DataSource, claim.Spec.DataSourceRef = nil, nil
	if pv == nil {
		return claim, nil
	}
	claim.Spec.VolumeName = pv.Name
	delete(claim.Annotations, volume.AnnSelectedNode)
	if node != "" && pv.Spec.NodeAffinity != nil && pv.Annotations[volume.AnnDynamicallyProvisioned] != "" {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnSelectedNode, node)
	}
	if capacity := pv.Spec.Capacity.Storage(); capacity.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0 {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *capacity // a kept volume from before an expansion
	}
	return claim, nil
}

// reshape makes claim ask for what its new volume is.
func reshape(claim *corev1.PersistentVolumeClaim, planned v1alpha1.SwapClaim) error {
	setClass := func(name string) {
		claim.Spec.StorageClassName = &name
		delete(claim.Annotations, corev1.BetaStorageClassAnnotation) // it would win over the field
	}
	if planned.StorageClass != "" {
		setClass(planned.StorageClass)
	}
	shape := planned.Shape
	if shape == nil {
		return nil
	}
	size, err := resource.ParseQuantity(shape.Size)
	if err != nil {
		return fmt.Errorf("read the stored size of claim %s: %w", planned.Name, err)
	}
	setClass(shape.StorageClass)
	claim.Spec.Resources.Requests[corev1.ResourceStorage], claim.Spec.VolumeAttributesClassName = size, nil
	if shape.AttributesClass != "" {
		claim.Spec.VolumeAttributesClassName = &shape.AttributesClass
	}
	return nil
}

// OriginalShape is what the claim asked for on its old volume, which is pv.
func OriginalShape(planned v1alpha1.SwapClaim, pv *corev1.PersistentVolume) (*v1alpha1.ClaimShape, error) {
	claim, err := Original(planned)
	if err != nil {
		return nil, err
	}
	return &v1alpha1.ClaimShape{
		StorageClass:    cmp.Or(volume.GetPersistentVolumeClass(pv), volume.GetPersistentVolumeClaimClass(claim)),
		Size:            claim.Spec.Resources.Requests.Storage().String(),
		AttributesClass: ptr.Deref(claim.Spec.VolumeAttributesClassName, ""),
	}, nil
}

// IsBlock tells whether the claim is for a raw block volume. A manifest that cannot be read stops the swap elsewhere.
func IsBlock(planned v1alpha1.SwapClaim) bool {
	claim, err := Original(planned)
	return err == nil && volumes.IsBlock(claim)
}
