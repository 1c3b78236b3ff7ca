package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// released finds the newest PV that a pending claim is meant for, and that still points at a claim that has gone.
func (s subject) released(v *volume) *finding {
	claim := v.Claim
	meant := sift.Only(s.Volumes, func(old *volume) bool {
		if old.PV == nil || (old.State != v1alpha1.LeftBehind && old.State != v1alpha1.Kept) || !retention.Released(old.PV) {
			return false
		}
		if claim.Spec.VolumeName != "" {
			return claim.Spec.VolumeName == old.PVName
		}
		last, replaced := retention.LastClaim(old.PV, old.Note), old.Note != nil && old.Note.ReplacedBy != ""
		byReuse := old.State == v1alpha1.Kept && (v.Member != "" || old.Note.Reuse)
		return !replaced && !byReuse && last.Namespace == claim.Namespace && last.Name == claim.Name
	})
	if len(meant) == 0 {
		return nil
	}
	old := meant[len(meant)-1]
	last := retention.LastClaim(old.PV, old.Note)
	f := found(releasedVolume, "PV %s is Released and still points at a deleted claim, so claim %s cannot bind to it.", old.PVName, v.ClaimName)
	f.saw("PV %s is %s, and has the data of claim %s/%s with the UID %s.", old.PVName, old.Title(), last.Namespace, last.Name, last.UID)
	if ref := old.PV.Spec.ClaimRef; ref != nil && ref.UID != last.UID {
		f.saw("While the PV is kept, its claimRef is a placeholder with the UID %s.", ref.UID)
	}
	f.saw("The present claim %s has the UID %s.", claim.Name, claim.UID)
	misfit := cmp.Or(retention.CheckFits(old.PV, claim), retention.CheckNoTwinInUse(old.PV, "", s.PVs))
	switch point := s.pointAt(old, v1alpha1.ClaimFor(claim)); {
	case misfit != nil:
		f.saw("It must not or would not bind in any case: %v.", misfit)
	case s.isAnothers(old):
		f.offer(option, "The data is ANOTHER namespace's, or an earlier one's of this name. Only if this one may have it, point the PV at the present claim.", point)
	default:
		f.offer(repair, "Point the PV, with its data, at the present claim.", point)
	}
	return f
}

// pointAt is the command that sets a Released PV's claimRef. It fails if the PV has gone to another claim since.
func (e explainer) pointAt(old *volume, claim v1alpha1.Claim) advice.Command {
	ref, _ := json.Marshal(claim) // every field can be encoded
	steps := []string{
		fmt.Sprintf(`{"op":"test","path":"/spec/claimRef/uid","value":%q}`, old.PV.Spec.ClaimRef.UID),
		fmt.Sprintf(`{"op":"test","path":"/spec/persistentVolumeReclaimPolicy","value":%q}`, corev1.PersistentVolumeReclaimRetain),
		fmt.Sprintf(`{"op":"replace","path":"/spec/claimRef","value":%s}`, ref),
	}
	if _, has := old.PV.Annotations[storagehelpers.AnnBoundByController]; has { // with it, Kubernetes may offer the PV to anyone
		steps = append(steps, fmt.Sprintf(`{"op":"remove","path":"/metadata/annotations/%s"}`, strings.ReplaceAll(storagehelpers.AnnBoundByController, "/", "~1")))
	}
	return e.session.Kubectl("patch", "pv", old.PVName, "--type=json", "-p", "["+strings.Join(steps, ",")+"]")
}

// isAnothers tells whether a Released volume is seen to have come from another namespace, by UID.
func (e explainer) isAnothers(old *volume) bool {
	switch released := old.PV.Status.LastPhaseTransitionTime; {
	case retention.LastClaim(old.PV, old.Note).Namespace != e.Namespace:
		return true
	case e.home == nil:
		return false
	case old.Note != nil && old.Note.NamespaceUID != "":
		return old.Note.NamespaceUID != e.home.UID
	default:
		return released != nil && !e.home.CreationTimestamp.Before(released)
	}
}
