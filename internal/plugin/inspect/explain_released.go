package inspect

import (
	"fmt"
	"strings"

	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// released finds the newest PV that a pending claim is meant for, and that still points at a claim that has gone.
func (s subject) released(v *volume) *finding {
	claim := v.claim
	meant := sift.Only(s.volumes, func(old *volume) bool {
		if old.pv == nil || old.State != stateLeftBehind || old.pv.Spec.ClaimRef == nil || old.pv.Spec.ClaimRef.UID == "" {
			return false
		}
		last, replaced := retention.LastClaim(old.pv, old.note), old.note != nil && old.note.ReplacedBy != ""
		return claim.Spec.VolumeName == old.PV || (claim.Spec.VolumeName == "" && !replaced && last.Namespace == claim.Namespace && last.Name == claim.Name)
	})
	if len(meant) == 0 {
		return nil
	}
	old := meant[len(meant)-1]
	last := retention.LastClaim(old.pv, old.note)
	f := &finding{Cause: "ReleasedVolume", Summary: fmt.Sprintf("PV %s is Released and still points at a deleted claim, so claim %s cannot bind to it.", old.PV, v.Claim)}
	f.saw("The PV is %s, and has the data of claim %s/%s with the UID %s.", old.title(), last.Namespace, last.Name, last.UID)
	f.saw("The present claim has the UID %s.", claim.UID)
	if err := retention.Fits(old.pv, claim); err != nil {
		f.saw("It would not bind in any case: %v. Create the claim again so that it fits.", err)
		return f
	}
	// The test makes the command fail if the PV has gone to another claim since.
	steps := []string{
		fmt.Sprintf(`{"op":"test","path":"/spec/claimRef/uid","value":%q}`, old.pv.Spec.ClaimRef.UID),
		fmt.Sprintf(`{"op":"replace","path":"/spec/claimRef","value":{"namespace":%q,"name":%q,"uid":%q}}`, claim.Namespace, claim.Name, claim.UID),
	}
	if _, has := old.pv.Annotations[storagehelpers.AnnBoundByController]; has { // with it, Kubernetes may offer the PV to anyone
		steps = append(steps, fmt.Sprintf(`{"op":"remove","path":"/metadata/annotations/%s"}`, strings.ReplaceAll(storagehelpers.AnnBoundByController, "/", "~1")))
	}
	point := s.session.kubectl("patch", "pv", old.PV, "--type=json", "-p", "["+strings.Join(steps, ",")+"]")
	if s.isAnothers(old) {
		f.offer(option, "The data is ANOTHER namespace's, or an earlier one's of this name. Only if this one may have it, point the PV at the present claim.", point)
	} else {
		f.offer(repair, "Point the PV, with its data, at the present claim.", point)
	}
	return f
}

// isAnothers tells whether a Released volume is seen to have come from another namespace, by UID.
func (s subject) isAnothers(old *volume) bool {
	switch released := old.pv.Status.LastPhaseTransitionTime; {
	case retention.LastClaim(old.pv, old.note).Namespace != s.namespace:
		return true
	case s.home == nil:
		return false
	case old.note != nil && old.note.NamespaceUID != "":
		return old.note.NamespaceUID != s.home.UID
	default:
		return released != nil && !s.home.CreationTimestamp.Before(released)
	}
}
