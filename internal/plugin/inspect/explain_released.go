package inspect

import (
	"fmt"
	"strings"

	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// released finds the newest PV that a pending claim is meant for, and that still points at a claim that has gone.
func (s subject) released(v *volume) *finding {
	claim := v.Claim
	meant := sift.Only(s.Volumes, func(old *volume) bool {
		if old.PV == nil || old.State != v1alpha1.LeftBehind || old.PV.Spec.ClaimRef == nil || old.PV.Spec.ClaimRef.UID == "" {
			return false
		}
		last, replaced := retention.LastClaim(old.PV, old.Note), old.Note != nil && old.Note.ReplacedBy != ""
		return claim.Spec.VolumeName == old.PVName || (claim.Spec.VolumeName == "" && !replaced && last.Namespace == claim.Namespace && last.Name == claim.Name)
	})
	if len(meant) == 0 {
		return nil
	}
	old := meant[len(meant)-1]
	last := retention.LastClaim(old.PV, old.Note)
	f := &finding{Cause: "ReleasedVolume", Summary: fmt.Sprintf("PV %s is Released and still points at a deleted claim, so claim %s cannot bind to it.", old.PVName, v.ClaimName)}
	f.saw("The PV is %s, and has the data of claim %s/%s with the UID %s.", old.Title(), last.Namespace, last.Name, last.UID)
	f.saw("The present claim has the UID %s.", claim.UID)
	if err := retention.CheckFits(old.PV, claim); err != nil {
		f.saw("It would not bind in any case: %v. Create the claim again so that it fits.", err)
		return f
	}
	// The test makes the command fail if the PV has gone to another claim since.
	steps := []string{
		fmt.Sprintf(`{"op":"test","path":"/spec/claimRef/uid","value":%q}`, old.PV.Spec.ClaimRef.UID),
		fmt.Sprintf(`{"op":"replace","path":"/spec/claimRef","value":{"namespace":%q,"name":%q,"uid":%q}}`, claim.Namespace, claim.Name, claim.UID),
	}
	if _, has := old.PV.Annotations[storagehelpers.AnnBoundByController]; has { // with it, Kubernetes may offer the PV to anyone
		steps = append(steps, fmt.Sprintf(`{"op":"remove","path":"/metadata/annotations/%s"}`, strings.ReplaceAll(storagehelpers.AnnBoundByController, "/", "~1")))
	}
	point := s.session.Kubectl("patch", "pv", old.PVName, "--type=json", "-p", "["+strings.Join(steps, ",")+"]")
	if s.isAnothers(old) {
		f.offer(option, "The data is ANOTHER namespace's, or an earlier one's of this name. Only if this one may have it, point the PV at the present claim.", point)
	} else {
		f.offer(repair, "Point the PV, with its data, at the present claim.", point)
	}
	return f
}

// isAnothers tells whether a Released volume is seen to have come from another namespace, by UID.
func (s subject) isAnothers(old *volume) bool {
	switch released := old.PV.Status.LastPhaseTransitionTime; {
	case retention.LastClaim(old.PV, old.Note).Namespace != s.Namespace:
		return true
	case s.home == nil:
		return false
	case old.Note != nil && old.Note.NamespaceUID != "":
		return old.Note.NamespaceUID != s.home.UID
	default:
		return released != nil && !s.home.CreationTimestamp.Before(released)
	}
}
