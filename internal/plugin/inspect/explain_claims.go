package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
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

// offerRemoval calls no step a repair that gives up data, or its protection.
func (s subject) offerRemoval(f *finding, key string) {
	set := s.slot.Set.Name
	remove := s.kubectl("annotate", "statefulset", set, key+"-")
	switch key {
	case v1alpha1.KeepForAnnotation:
		f.offer(repair, "Write the time in hours. This is the week that it counts as now.", s.kubectl("annotate", "--overwrite", "statefulset", set, key+"=168h"))
	case v1alpha1.ZonesAnnotation, v1alpha1.AutoMoveAnnotation, v1alpha1.ModeAnnotation:
		f.offer(repair, "Mend what the evidence names, or else remove the annotation.", remove)
	default:
		f.offer(option, "Mend what the evidence names. If you remove the annotation instead, a volume that it was to restore or give back starts EMPTY.", remove)
	}
}

// unbound says why a claim has no volume, unless it only waits for its pod to be scheduled.
func (s subject) unbound(v *volume) *finding {
	switch v.Claim.Status.Phase {
	case corev1.ClaimBound:
		return nil
	case corev1.ClaimLost:
		f := &finding{Cause: "ClaimLost", Summary: fmt.Sprintf("Claim %s has lost its PV %s.", v.ClaimName, v.Claim.Spec.VolumeName)}
		if v.ID != "" {
			f.saw("Its disk was %s of driver %s. If that still exists, create a PV of the same name for it.", v.Title(), v.Driver)
		}
		return f
	}
	if f := cmp.Or(s.released(v), s.reuseRefused(v), s.refused(v)); f != nil {
		return f
	}
	warnings := s.warnings(v.Claim.UID)
	earlier := sift.Only(s.LocalVolumes(), func(old *volume) bool { return old.ClaimName == v.ClaimName && old.State == v1alpha1.Kept })
	if len(warnings)+len(earlier) == 0 {
		return nil
	}
	f := &finding{Cause: "ClaimPending", Summary: fmt.Sprintf("Claim %s has no volume yet.", v.ClaimName)}
	f.sawEvent(warnings...)
	for _, old := range earlier {
		f.saw("An earlier claim of this name left %s, which is kept as PV %s.", old.Title(), old.PVName)
	}
	if s.slot != nil && s.slot.Set.Annotations[v1alpha1.ReuseAnnotation] == "" && slices.ContainsFunc(earlier, func(old *volume) bool { return old.Note.Reusable() }) {
		f.offer(option, "Give the set's new claims their kept volumes back.", s.kubectl("annotate", "statefulset", s.slot.Set.Name, v1alpha1.ReuseAnnotation+"=true"))
	}
	return f
}

// reuseRefused goes by the claim's Event, and by the newest kept volume of its name if that can be seen.
func (s subject) reuseRefused(v *volume) *finding {
	event := s.warning(v.Claim.UID, string(reasons.ReuseRefused))
	if event == nil || s.slot == nil || !policy.Annotations(s.slot.Set.Annotations).True(v1alpha1.ReuseAnnotation) {
		return nil
	}
	f := &finding{Cause: "ReuseRefused", Summary: fmt.Sprintf("Claim %s is to get its kept volume back, and cannot have it as things are.", v.ClaimName)}
	f.sawEvent(event)
	if earlier := sift.Only(s.LocalVolumes(), func(old *volume) bool {
		return old.ClaimName == v.ClaimName && old.State == v1alpha1.Kept && old.Note.Reusable()
	}); len(earlier) > 0 {
		old := earlier[len(earlier)-1]
		if s.isAnothers(old) {
			f.offer(option, "The data is from an earlier namespace of this name. If this one may have it, a cluster admin allows that.",
				s.session.Kubectl(retention.AllowArgs(old.PVName, s.Namespace)...))
		}
		if twin := retention.BoundTwin(old.PV, "", s.PVs); twin != nil && twin.Spec.ClaimRef != nil {
			s.offerToFree(f, twin)
		}
		if retention.CheckFits(old.PV, v.Claim) != nil {
			f.offer(repair, "Delete the set, this claim and its pod, which leaves all other pods and claims. Then, within "+duration.HumanDuration(old.Note.Margin())+
				", create the set again with a claim template that fits.",
				s.kubectl(append([]string{"delete"}, s.slot.DeleteArgs(v.ClaimName)...)...))
		}
	}
	f.offer(option, "Start the set's new claims EMPTY. Their old volumes stay until they expire.", s.kubectl("annotate", "statefulset", s.slot.Set.Name, v1alpha1.ReuseAnnotation+"-"))
	return f
}

// offerToFree shows how to delete the claim of a second PV of the volume only once that cannot delete the data.
func (s subject) offerToFree(f *finding, twin *corev1.PersistentVolume) {
	ref := twin.Spec.ClaimRef
	if twin.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		f.offer(option, "Take the volume from the other claim that has it. Its pods must go too; the data stays.", s.session.Kubectl("delete", "pvc", ref.Name, "-n", ref.Namespace))
		return
	}
	f.offer(option, fmt.Sprintf("To take the volume from claim %s/%s, first keep its PV from deleting the data. Then run explain again.", ref.Namespace, ref.Name),
		s.session.Kubectl("patch", "pv", twin.Name, "-p", retainPatch))
}

// refused goes by the record, and by the claim's Event for a user who cannot see that.
func (s subject) refused(v *volume) *finding {
	var message string
	if event := s.warning(v.Claim.UID, string(reasons.CreateRefused)); v.Record == nil && event != nil {
		message = event.Message
	} else if v.State == v1alpha1.Refused && len(v.Record.Status.Timeline) > 0 {
		message = v.Record.Status.Timeline[len(v.Record.Status.Timeline)-1].Message
	}
	if message == "" || s.badAnnotation() != nil {
		return nil
	}
	f := &finding{Cause: annotationRefused, Summary: fmt.Sprintf("Claim %s gets no volume, because an annotation cannot be met.", v.ClaimName)}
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
func (s Session) unclaimedFinding(c *view, v *volume) finding {
	f := finding{Namespace: v.Namespace, Name: cmp.Or(v.PVName, v.ID, v.ClaimName), Cause: "Unclaimed", Summary: fmt.Sprintf("No claim has %s, whose state is %s.", v.Title(), v.State)}
	if !c.Sees(cluster.Claims) && !lifecycle.Unclaimed(v.State) {
		f.Cause, f.Summary = "Unknown", fmt.Sprintf("The state of %s is %s, and its claim cannot be seen.", v.Title(), v.State)
	}
	if v.ClaimName != "" {
		f.saw("Its last claim is %s/%s.", v.Namespace, v.ClaimName)
	}
	if v.KeptUntil != nil && !v.Pinned && v.KeptFrom == nil {
		f.saw("It is kept until %s.", page.Moment(v.KeptUntil.Time))
	}
	f.Evidence = append(f.Evidence, remarks(v)...)
	switch {
	case !lifecycle.Unclaimed(v.State):
	case v.PVName == "":
		f.saw("It has no PV, so only the backend of driver %s can delete it.", v.Driver)
	default:
		if m := c.MemberNamed(v.Member); m != nil && len(m.Set.ClaimTemplates) == 1 {
			f.offer(option, "Put it behind its member again.", s.Kubectl("ordinal", "restore", v.Member, "--from-volume", v.PVName, "-n", v.Namespace))
		}
		if v.Pinned {
			f.offer(option, "Unpin it. If its time is up, it is then DELETED.", s.Kubectl("annotate", "pv", v.PVName, v1alpha1.PinAnnotation+"-"))
			break
		}
		if v.State == v1alpha1.Kept {
			f.offer(option, "Keep it for good.", s.Kubectl("annotate", "--overwrite", "pv", v.PVName, v1alpha1.PinAnnotation+"=true"))
		}
		f.offer(option, "Delete it for good.", s.Kubectl("ordinal", "purge", "pv/"+v.PVName))
	}
	return f
}
