package volumes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// These are spelt out, because the package with these constants would link every API group into the proxy.
const (
	provisionedBy        = "pv.kubernetes.io/provisioned-by"
	provisionerFinalizer = "external-provisioner.volume.kubernetes.io/finalizer"
)

// IsSecond tells whether pv is a second PV, whose disk belongs to another PV. It is no volume of its own.
func IsSecond(pv *corev1.PersistentVolume) bool { return pv.Labels[v1alpha1.SecondPVLabel] != "" }

// MakeSecond marks pv as a second PV. No provisioner deletes its disk then, whatever becomes of its reclaim policy.
func MakeSecond(pv *corev1.PersistentVolume, purpose string) {
	metav1.SetMetaDataLabel(&pv.ObjectMeta, v1alpha1.SecondPVLabel, purpose)
	metav1.SetMetaDataAnnotation(&pv.ObjectMeta, provisionedBy, v1alpha1.NoProvisioner)
	pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	// The provisioner no longer looks at the PV, and so would never take its finalizer off.
	pv.Finalizers = slices.DeleteFunc(pv.Finalizers, func(finalizer string) bool { return finalizer == provisionerFinalizer })
}

// MakeOwner gives a second PV to its driver's provisioner, which then deletes the disk when the reclaim policy says so.
func MakeOwner(pv *corev1.PersistentVolume) {
	delete(pv.Labels, v1alpha1.SecondPVLabel)
	metav1.SetMetaDataAnnotation(&pv.ObjectMeta, provisionedBy, pv.Spec.CSI.Driver)
}
