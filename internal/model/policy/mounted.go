package policy

import (
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// Unmet lists set's annotations that seem to protect a claim that it mounts by name, and do not.
// protected says that keep-for on the claim's namespace or StorageClass applies to the claim.
func Unmet(set member.Set, protected bool) []string {
	var keys []string
	if set.Annotations[v1alpha1.KeepForAnnotation] != "" && !protected {
		keys = append(keys, v1alpha1.KeepForAnnotation)
	}
	// A set with claim templates has a use for reuse, so the user must be able to keep it without a warning.
	if Annotations(set.Annotations).True(v1alpha1.ReuseAnnotation) && (!protected || len(set.ClaimTemplates) == 0) {
		keys = append(keys, v1alpha1.ReuseAnnotation)
	}
	return keys
}
