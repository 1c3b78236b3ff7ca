package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// usage is what claims take from a ResourceQuota, counted as the API server counts it.
func usage(claims []*corev1.PersistentVolumeClaim) corev1.ResourceList {
	total := corev1.ResourceList{}
	add := func(name string, amount resource.Quantity) {
		sum := total[corev1.ResourceName(name)].DeepCopy()
		sum.Add(amount)
		total[corev1.ResourceName(name)] = sum
	}
	one := *resource.NewQuantity(1, resource.DecimalSI)
	for _, claim := range claims {
		size := claim.Spec.Resources.Requests.Storage()
		if allocated := claim.Status.AllocatedResources.Storage(); allocated.Cmp(*size) > 0 {
			size = allocated
		}
		add("count/persistentvolumeclaims", one)
		for _, prefix := range []string{"", volume.GetPersistentVolumeClaimClass(claim) + ".storageclass.storage.k8s.io/"} {
			add(prefix+"persistentvolumeclaims", one)
			add(prefix+"requests.storage", *size)
		}
	}
	return total
}

// checkQuota refuses if wanted could not be created beside others, the claims that stay in the namespace.
func checkQuota(quota *corev1.ResourceQuota, others, wanted []*corev1.PersistentVolumeClaim) error {
	needs, total := usage(wanted), usage(slices.Concat(others, wanted))
	if scoped(quota) {
		total = quota.Status.Used // only the API server knows which claims such a quota counts
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		// The API server enforces the status, which follows the spec a moment later.
		for _, limits := range []corev1.ResourceList{quota.Spec.Hard, quota.Status.Hard} {
			hard, limited := limits[name]
			if used := total[name]; limited && used.Cmp(hard) > 0 {
				return step.Refuse(reasons.Quota, "quota %s allows %s of %s and %s is needed, so a claim could not be created in namespace %s; raise the quota",
					quota.Name, &hard, name, &used, quota.Namespace)
			}
		}
	}
	return nil
}

func scoped(quota *corev1.ResourceQuota) bool {
	return len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil
}
