package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// notCovered finds a claim that the member's set mounts by name, and to which the set's keep-for or reuse does not apply.
func (s subject) notCovered(v *volume) *finding {
	if s.slot == nil || !slices.Contains(s.slot.Set.MountedByName(), v.ClaimName) {
		return nil
	}
	set := s.slot.Set
	protected := v.KeepFor != "" || (s.home != nil && s.home.Annotations[v1alpha1.KeepForAnnotation] != "")
	unmet := policy.Unmet(set, protected)
	if len(unmet) == 0 {
		return nil
	}
	f := &finding{Cause: notCovered, Summary: fmt.Sprintf("Claim %s is not covered by the set's %s.", v.ClaimName, strings.Join(unmet, " and "))}
	f.saw("StatefulSet %s mounts the claim by name. A set's annotations apply only to the claims of its volumeClaimTemplates.", set.Name)
	if protected {
		f.saw("If the claim is deleted, its disk is kept, but is not given back to a new claim.")
		return f
	}
	keepFor, _ := policy.KeepFor(set.Annotations) // one that cannot be read has a finding of its own
	f.offer(option, "Keep the disk of every claim in the namespace when that claim is deleted. keep-for on a StorageClass works too.",
		s.session.Kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"="+string(cmp.Or(keepFor, retention.Fallback))))
	return f
}

const notCovered = "ClaimNotCovered"
