package inspect

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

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
	f := found(annotationRefused, "An annotation of the set cannot be read, so neither a wrapped driver nor the populator makes a new volume for it.")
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
		f.offer(repair, "Write a time that can be read. This is the week that it counts as now.", s.kubectl("annotate", "--overwrite", "statefulset", set, key+"=168h"))
	case v1alpha1.ZonesAnnotation, v1alpha1.AutoMoveAnnotation, v1alpha1.ModeAnnotation:
		f.offer(repair, "Mend what the evidence names, or else remove the annotation.", remove)
	default:
		f.offer(option, "Mend what the evidence names. If you remove the annotation instead, a volume that it was to restore or give back starts EMPTY.", remove)
	}
}

// reuseRefused goes by the claim's Event, and by the newest kept volume of its name if that can be seen.
func (s subject) reuseRefused(v *volume) *finding {
	event := s.warning(v.Claim.UID, string(reasons.ReuseRefused))
	byName := v.Member == ""
	declined := byName && !policy.ReusesByName(v.Claim.Annotations, s.Workloads().Mounting(v.Namespace, v.ClaimName), true)
	if event == nil || (!byName && (s.slot == nil || !s.slot.Set.Reuses())) || declined {
		return nil
	}
	f := found(reuseRefused, "Claim %s is to get its kept volume back, and cannot have it as things are.", v.ClaimName)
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
		if retention.CheckFits(old.PV, v.Claim) != nil && !byName {
			f.offer(repair, "Delete the set, this claim and its pod, which leaves all other pods and claims. Then, within "+duration.HumanDuration(old.Note.Margin())+
				", create the set again with a claim template that fits.",
				s.kubectl(append([]string{"delete"}, s.slot.DeleteArgs(v.ClaimName)...)...))
		}
	}
	if byName {
		f.offer(option, "Start the claim EMPTY. Its old volume stays until it expires.",
			s.kubectl("annotate", "--overwrite", "pvc", v.ClaimName, v1alpha1.ClaimReuseAnnotation+"=false"))
		return f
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

// refusal is why a claim gets no new volume. It goes by the record, and by the claim's Event for a user who cannot see that.
// It is empty for an annotation that cannot be read, which has a finding of its own.
func (s subject) refusal(v *volume) string {
	switch event := s.warning(v.Claim.UID, string(reasons.CreateRefused)); {
	case s.badAnnotation() != nil:
	case v.Record == nil && event != nil:
		return event.Message
	case v.State == v1alpha1.Refused && len(v.Record.Status.Timeline) > 0:
		return v.Record.Status.Timeline[len(v.Record.Status.Timeline)-1].Message
	}
	return ""
}

// refused is for a claim that a proxy refuses.
func (s subject) refused(v *volume) *finding {
	message := s.refusal(v)
	if message == "" || v1alpha1.UsesPopulator(&v.Claim.Spec) {
		return nil
	}
	f := found(annotationRefused, "Claim %s gets no volume, because an annotation cannot be met.", v.ClaimName)
	f.saw("The proxy says: %s", message)
	s.showBlamed(f, message)
	return f
}

// showBlamed adds the set's annotations that a refusal speaks of.
func (s subject) showBlamed(f *finding, message string) {
	if s.slot == nil {
		return
	}
	// Each annotation, with the word by which a refusal blames it.
	for _, pair := range [][2]string{{v1alpha1.InitialSnapshotAnnotation, "snapshot"}, {v1alpha1.ZonesAnnotation, v1alpha1.ZonesAnnotation}} {
		if value, has := s.slot.Set.Annotations[pair[0]]; has && strings.Contains(strings.ToLower(message), pair[1]) {
			f.saw("StatefulSet %s has %s=%s.", s.slot.Set.Name, pair[0], value)
			s.offerRemoval(f, pair[0])
			if pair[0] == v1alpha1.InitialSnapshotAnnotation {
				s.showSnapshotNames(f)
			}
		}
	}
}

// showSnapshotNames helps with a misspelt name.
func (s subject) showSnapshotNames(f *finding) {
	var names []string
	for _, snapshot := range s.Snapshots {
		if name := snapshot.Labels[v1alpha1.SnapshotLabel]; name != "" && snapshot.Labels[v1alpha1.SetLabel] == s.slot.Set.Name {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		f.saw("The annotation can name these snapshots of the set: %s.", text.List(sift.Unique(names)))
	}
}
