package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

const annotationRefused = "AnnotationRefused"

// badAnnotation finds the set's annotations that do not parse.
func (s subject) badAnnotation() *finding {
	if s.slot == nil {
		return nil
	}
	set := s.slot.Set
	_, err := policy.ParseSet(set.Annotations)
	if err == nil {
		return nil
	}
	f := &finding{Cause: annotationRefused, Summary: "An annotation of its set cannot be read, so a wrapped driver makes no new volume for it."}
	f.saw("StatefulSet %s: %v.", set.Name, err)
	for _, key := range policy.Annotations(set.Annotations).Ours() {
		if _, alone := policy.ParseSet(policy.Annotations{key: set.Annotations[key]}); alone != nil {
			s.offerRemoval(f, key)
		}
	}
	return f
}

func (s subject) offerRemoval(f *finding, key string) {
	f.offer(repair, "Mend what the evidence names, or else remove the annotation. A new volume that was to start from a snapshot then starts empty.",
		s.kubectl("annotate", "statefulset", s.slot.Set.Name, key+"-"))
}

// unbound says why a claim has no volume, unless it only waits for its pod to be scheduled.
func (s subject) unbound(v *volume) *finding {
	switch v.claim.Status.Phase {
	case corev1.ClaimBound:
		return nil
	case corev1.ClaimLost:
		f := &finding{Cause: "ClaimLost", Summary: fmt.Sprintf("Claim %s has lost its PV %s.", v.Claim, v.claim.Spec.VolumeName)}
		if v.ID != "" {
			f.saw("Its disk was %s of driver %s. If that still exists, create a PV of the same name for it.", v.title(), v.Driver)
		}
		return f
	}
	if f := cmp.Or(s.released(v), s.refused(v)); f != nil {
		return f
	}
	warnings := s.warnings(v.claim.UID)
	earlier := only(s.local(), func(old *volume) bool { return old.Claim == v.Claim && old.State == stateKept })
	if len(warnings)+len(earlier) == 0 {
		return nil
	}
	f := &finding{Cause: "ClaimPending", Summary: fmt.Sprintf("Claim %s has no volume yet.", v.Claim)}
	f.sawEvent(warnings...)
	for _, old := range earlier {
		f.saw("An earlier claim of this name left %s, which is kept as PV %s.", old.title(), old.PV)
	}
	if s.slot != nil && s.slot.Set.Annotations[v1alpha1.ReuseAnnotation] == "" && slices.ContainsFunc(earlier, func(old *volume) bool { return old.note.Reusable() }) {
		f.offer(option, "Give the set's new claims their kept volumes back.", s.kubectl("annotate", "statefulset", s.slot.Set.Name, v1alpha1.ReuseAnnotation+"=true"))
	}
	return f
}

// released finds the PV that a pending claim is meant for, and that still points at a claim that has gone.
func (s subject) released(v *volume) *finding {
	claim := v.claim
	old := first(s.volumes, func(old *volume) bool {
		if old.pv == nil || old.note != nil || old.State != stateLeftBehind || old.pv.Spec.ClaimRef == nil {
			return false
		}
		ref := old.pv.Spec.ClaimRef
		return claim.Spec.VolumeName == old.PV || (claim.Spec.VolumeName == "" && ref.Namespace == claim.Namespace && ref.Name == claim.Name)
	})
	if old == nil {
		return nil
	}
	ref := old.pv.Spec.ClaimRef
	f := &finding{Cause: "ReleasedVolume", Summary: fmt.Sprintf("PV %s is Released and still points at a deleted claim, so claim %s cannot bind to it.", old.PV, v.Claim)}
	f.saw("The PV is %s, and has the data of claim %s/%s with the UID %s.", old.title(), ref.Namespace, ref.Name, ref.UID)
	f.saw("The present claim has the UID %s.", claim.UID)
	if err := kept.Fits(old.pv, claim); err != nil {
		f.saw("It would not bind in any case: %v. Create the claim again so that it fits.", err)
		return f
	}
	patch := fmt.Sprintf(`{"spec":{"claimRef":{"namespace":%q,"name":%q,"uid":%q,"resourceVersion":null}}}`, claim.Namespace, claim.Name, claim.UID)
	f.offer(repair, "Point the PV, with its data, at the present claim.", s.session.kubectl("patch", "pv", old.PV, "-p", patch))
	return f
}

// refused goes by the record, and by the claim's Event for a user who cannot see that.
func (s subject) refused(v *volume) *finding {
	var message string
	if event := s.warning(v.claim.UID, string(report.CreateRefused)); v.record == nil && event != nil {
		message = event.Message
	} else if v.State == stateRefused && len(v.record.Status.Timeline) > 0 {
		message = v.record.Status.Timeline[len(v.record.Status.Timeline)-1].Message
	}
	if message == "" || s.badAnnotation() != nil {
		return nil
	}
	f := &finding{Cause: annotationRefused, Summary: fmt.Sprintf("Claim %s gets no volume, because an annotation cannot be met.", v.Claim)}
	f.saw("The proxy says: %s", message)
	if s.slot == nil {
		return f
	}
	// Each annotation, with the word by which a refusal blames it.
	for _, pair := range [][2]string{{v1alpha1.InitialSnapshotAnnotation, "snapshot"}, {v1alpha1.ZonesAnnotation, v1alpha1.ZonesAnnotation}} {
		if value, has := s.slot.Set.Annotations[pair[0]]; has && strings.Contains(strings.ToLower(message), pair[1]) {
			f.saw("StatefulSet %s has %s=%s.", s.slot.Set.Name, pair[0], value)
			s.offerRemoval(f, pair[0])
		}
	}
	return f
}

// unclaimedFinding is for a volume that the user has named, and that no claim in sight has.
func (s Session) unclaimedFinding(c *cluster, v *volume) finding {
	f := finding{Namespace: v.Namespace, Name: cmp.Or(v.PV, v.ID, v.Claim), Cause: "Unclaimed", Summary: fmt.Sprintf("No claim has %s, whose state is %s.", v.title(), v.State)}
	if !c.sees(claimKind) && !v.unclaimed() {
		f.Cause, f.Summary = "Unknown", fmt.Sprintf("The state of %s is %s, and its claim cannot be seen.", v.title(), v.State)
	}
	if v.Claim != "" {
		f.saw("Its last claim is %s/%s.", v.Namespace, v.Claim)
	}
	if v.KeptUntil != nil {
		f.saw("It is kept until %s.", moment(v.KeptUntil.Time))
	}
	switch {
	case !v.unclaimed():
	case v.PV == "":
		f.saw("It has no PV, so only the backend of driver %s can delete it.", v.Driver)
	default:
		if m := c.member(v.Member); m != nil && len(m.Set.Spec.VolumeClaimTemplates) == 1 {
			f.offer(option, "Put it behind its member again.", s.kubectl("ordinal", "restore", v.Member, "--from-volume", v.PV, "-n", v.Namespace))
		}
		f.offer(option, "Delete it for good.", s.kubectl("ordinal", "purge", "pv/"+v.PV))
	}
	return f
}
