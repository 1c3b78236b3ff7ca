package inspect

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// populatorRefused leaves a claim whose class does not exist to the finding that any such claim gets.
func (s subject) populatorRefused(v *volume) *finding {
	noClass := s.Sees(cluster.Classes) && sift.Named(s.Classes, ptr.Deref(volumes.ClassName(v.Claim), "")) == nil
	message := s.refusal(v)
	if message == "" || noClass || !v1alpha1.UsesPopulator(&v.Claim.Spec) {
		return nil
	}
	f := found(populatorRefused, "Claim %s asks the populator for its volume, and cannot have one as things are.", v.ClaimName)
	f.saw("The populator says: %s", message)
	s.showBlamed(f, message)
	return f
}

// showPopulator says how far the populator has come with a claim that it does not refuse.
func (s subject) showPopulator(f *finding, claim *corev1.PersistentVolumeClaim) {
	reserved := sift.First(s.PVs, func(pv *corev1.PersistentVolume) bool { return population.Reserved(pv, claim) })
	switch scratch := sift.Named(s.Claims, pvc.PopulatingName(v1alpha1.ClaimFor(claim))); {
	case reserved != nil:
		f.saw("PV %s is reserved for claim %s, so the populator makes no other volume.", reserved.Name, claim.Name)
	case scratch != nil:
		f.saw("The populator gets the volume of claim %s through the scratch claim %s, which is %s.", claim.Name, scratch.Name, scratch.Status.Phase)
		f.sawEvent(s.warnings(scratch.UID)...)
	default:
		f.saw("Claim %s waits for the populator, which has no scratch claim for it. The populator is part of %s; "+
			"while that does not run, the claim stays Pending.", claim.Name, v1alpha1.ControllerName)
	}
}

// notPopulated finds a claim that asks for the populator, and was bound without it.
func (s subject) notPopulated(v *volume) *finding {
	how := population.Bypassed(v.Claim, v.PV)
	if how == "" {
		return nil
	}
	f := found(notPopulated, "Claim %s did not get its volume from the populator, so initial-snapshot, zones and reuse did not apply.", v.ClaimName)
	f.saw("Claim %s names the populator, but %s.", v.ClaimName, how)
	f.saw("If that volume is the wrong one, restore gives the member a snapshot or a kept volume in its place.")
	f.offer(option, "If the volume holds what the member should have, accept it, which ends the warnings.",
		s.kubectl("annotate", "--overwrite", "pvc", v.ClaimName, v1alpha1.AcceptVolumeAnnotation+"="+v.PVName))
	return f
}
