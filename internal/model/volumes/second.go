package volumes

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// provisionedBy is spelt out, because the package with this constant would link every API group into the proxy.
const provisionedBy = "pv.kubernetes.io/provisioned-by"

// IsSecond tells whether pv is a second PV, whose disk belongs to another PV. It is no volume of its own.
func IsSecond(pv *corev1.PersistentVolume) bool { return pv.Labels[v1alpha1.SecondPVLabel] != "" }

// MakeSecond marks pv as a second PV. No provisioner deletes its disk then, whatever becomes of its reclaim policy.
func MakeSecond(pv *corev1.PersistentVolume, purpose string) {
	metav1.SetMetaDataLabel(&pv.ObjectMeta, v1alpha1.SecondPVLabel, purpose)
	metav1.SetMetaDataAnnotation(&pv.ObjectMeta, provisionedBy, v1alpha1.NoProvisioner)
	pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
}
