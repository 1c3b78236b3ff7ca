package plan

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestQuotaMustHaveRoomForTheClaimThatComesBack(t *testing.T) {
	claims := func(class, size string) []*corev1.PersistentVolumeClaim {
		claim := &corev1.PersistentVolumeClaim{}
		claim.Spec.StorageClassName = &class
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
		return []*corev1.PersistentVolumeClaim{claim}
	}
	for limit, fits := range map[[2]string]bool{
		{"requests.storage", "3Gi"}:                                      true,
		{"requests.storage", "3071Mi"}:                                   false,
		{"persistentvolumeclaims", "2"}:                                  true,
		{"persistentvolumeclaims", "1"}:                                  false,
		{"count/persistentvolumeclaims", "1"}:                            false,
		{"fast.storageclass.storage.k8s.io/requests.storage", "2Gi"}:     true,
		{"fast.storageclass.storage.k8s.io/persistentvolumeclaims", "0"}: false,
		{"slow.storageclass.storage.k8s.io/persistentvolumeclaims", "0"}: true,
		{"pods", "0"}: true,
	} {
		quota := &corev1.ResourceQuota{}
		quota.Spec.Hard = corev1.ResourceList{corev1.ResourceName(limit[0]): resource.MustParse(limit[1])}
		if err := checkQuota(quota, claims("slow", "1Gi"), claims("fast", "2Gi")); (err == nil) != fits {
			t.Errorf("%s: the refusal is %v, want the claim to fit: %v", limit, err, fits)
		}
	}
}
