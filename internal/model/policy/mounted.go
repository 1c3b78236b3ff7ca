package policy

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// MountedByName lists the claims that set's pod template names itself, as a chart's existingClaim does.
// They come from no claim template, so the set's annotations do not apply to them.
func MountedByName(set *appsv1.StatefulSet) []string {
	var names []string
	for _, volume := range set.Spec.Template.Spec.Volumes {
		// A claim template replaces the pod's volume of the same name.
		replaced := slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
			return template.Name == volume.Name
		})
		if source := volume.PersistentVolumeClaim; source != nil && !replaced && !slices.Contains(names, source.ClaimName) {
			names = append(names, source.ClaimName)
		}
	}
	return names
}

// Unmet lists set's annotations that seem to protect a claim that it mounts by name, and do not.
// protected says that keep-for on the claim's namespace or StorageClass applies to the claim.
func Unmet(set *appsv1.StatefulSet, protected bool) []string {
	var keys []string
	if set.Annotations[v1alpha1.KeepForAnnotation] != "" && !protected {
		keys = append(keys, v1alpha1.KeepForAnnotation)
	}
	// A set with claim templates has a use for reuse, so the user must be able to keep it without a warning.
	if Annotations(set.Annotations).True(v1alpha1.ReuseAnnotation) && (!protected || len(set.Spec.VolumeClaimTemplates) == 0) {
		keys = append(keys, v1alpha1.ReuseAnnotation)
	}
	return keys
}
