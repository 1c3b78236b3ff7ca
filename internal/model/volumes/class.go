package volumes

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// ClassName is the class that claim names, where the older annotation still wins. It is nil if the default class applies.
func ClassName(claim *corev1.PersistentVolumeClaim) *string {
	if beta, set := claim.Annotations[corev1.BetaStorageClassAnnotation]; set {
		return &beta
	}
	return claim.Spec.StorageClassName
}

// ClassOf is the class that claim, or a claim made from this template, is provisioned by. It is nil if there is none.
func ClassOf(claim *corev1.PersistentVolumeClaim, classes []storagev1.StorageClass) *storagev1.StorageClass {
	name := ClassName(claim)
	var found *storagev1.StorageClass
	for i := range classes {
		class := &classes[i]
		isDefault := class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
			class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
		// Of several defaults, Kubernetes takes the newest.
		if (name != nil && class.Name == *name) || (name == nil && isDefault && (found == nil || found.CreationTimestamp.Before(&class.CreationTimestamp))) {
			found = class
		}
	}
	return found
}

// IsBlock tells whether claim is for a raw block volume.
func IsBlock(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.VolumeMode != nil && *claim.Spec.VolumeMode == corev1.PersistentVolumeBlock
}
