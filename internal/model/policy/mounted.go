package policy

import (
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// OfClaim has a claim's own keep-for and reuse, under the keys that they have on a workload.
func OfClaim(claim Annotations) Annotations {
	own := Annotations{}
	for from, to := range map[string]string{
		v1alpha1.ClaimKeepForAnnotation: v1alpha1.KeepForAnnotation, v1alpha1.ClaimReuseAnnotation: v1alpha1.ReuseAnnotation,
	} {
		if value, has := claim[from]; has {
			own[to] = value
		}
	}
	return own
}

// ReusesByName tells whether a claim that comes from no template is to get its kept volume back. The claim's own
// annotation decides, and then those of the workloads that mount it. With neither, what was asked before still holds:
// Helm creates a claim before its Deployment.
func ReusesByName(claim Annotations, mounting []member.Set, before bool) bool {
	own := OfClaim(claim)
	if _, has := own[v1alpha1.ReuseAnnotation]; has {
		return own.True(v1alpha1.ReuseAnnotation)
	}
	if len(mounting) == 0 {
		return before
	}
	return slices.ContainsFunc(mounting, member.Set.Reuses)
}
