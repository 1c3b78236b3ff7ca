package member

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// CopyAs is the workload that a copy of s would be under another name, or in another namespace, before it has a replica.
// Its claim templates are in the order of s's.
func (s Set) CopyAs(namespace, name string) Set {
	template := s.PodTemplate.DeepCopy()
	// The claims that the copy mounts by name are not the original's.
	template.Spec.Volumes = slices.DeleteFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	other := Set{Kind: s.Kind, Namespace: namespace, Name: name, Annotations: s.Annotations, First: s.First, Ordered: s.Ordered, PodTemplate: template}
	if s.Kind == "" {
		other.ClaimTemplates = s.ClaimTemplates
		return other
	}
	return sole(other, sift.Map(s.ClaimTemplates, func(claim corev1.PersistentVolumeClaim) string {
		return renameClaim(claim.Name, s.Name, name)
	})...).Set
}

// renameClaim puts a workload's new name in the place of its old one, as a chart would, or else in front.
func renameClaim(claim, from, to string) string {
	before, after, found := strings.Cut("-"+claim+"-", "-"+from+"-")
	switch {
	case from == to:
		return claim
	case !found:
		return to + "-" + claim
	}
	return strings.Trim(before+"-"+to+"-"+after, "-")
}
