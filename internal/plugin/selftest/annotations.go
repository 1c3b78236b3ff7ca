package selftest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
)

// An annotation is one that follows from the results.
type annotation struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Key   string `json:"key"`
	Value string `json:"value"`
	// InEffect is true if csi-ordinal acts on the same values already.
	InEffect bool `json:"inEffect"`
}

// follows returns the annotations that the results justify, and notes on what they do not.
func (s setting) follows(results *report) (annotations []annotation, notes []string) {
	facts, notes := s.facts(results)
	switch {
	case len(facts) == 0:
	case s.driver == nil:
		notes = append(notes, fmt.Sprintf("%s has no CSIDriver object, so it cannot be given a profile.", s.model.Provisioner))
	default:
		present := s.driver.Annotations[v1alpha1.ProfileAnnotation]
		_, unreadable := profile.For(s.driver.Name, s.driver.Annotations)
		if unreadable != nil {
			present, notes = "", append(notes, fmt.Sprintf("The new profile replaces one that cannot be read: %v.", unreadable))
		}
		value := withFacts(present, facts)
		wanted, _ := profile.For(s.driver.Name, map[string]string{v1alpha1.ProfileAnnotation: value}) // both parts can be read
		inEffect := unreadable == nil && wanted == s.profile
		annotations = append(annotations, annotation{"CSIDriver", s.driver.Name, v1alpha1.ProfileAnnotation, value, inEffect})
	}
	if reach := map[result]string{yes: "any", no: "zone"}[results.result(otherZoneCheck)]; reach != "" {
		zonal, err := policy.SnapshotsAreZonal(s.snapshotClass.Annotations)
		inEffect := err == nil && zonal == (reach == "zone")
		annotations = append(annotations, annotation{"VolumeSnapshotClass", s.snapshotClass.Name, v1alpha1.SnapshotReachAnnotation,
			reach, inEffect})
	}
	return annotations, notes
}

// facts are for the whole driver, and a run tries one class. So one no is enough for false, but a yes is not always enough for true.
func (s setting) facts(results *report) (facts map[string]bool, notes []string) {
	facts = map[string]bool{}
	builtIn, _ := profile.For(s.model.Provisioner, nil)
	switch got := results.result(separateCheck); {
	case got == no:
		facts[profile.SeparateVolumes] = false
	case got == yes && !s.profile.SeparateVolumes:
		notes = append(notes, profile.SeparateVolumes+"=true does not follow: another class of this driver, even a later one, "+
			"may share a folder. Restores and moves work without that fact, and check each new volume instead.")
	}
	switch got := results.result(outliveCheck); {
	case got == no:
		facts[profile.SnapshotsOutliveVolume] = false
	case got != yes:
	case builtIn.Source != "" && !builtIn.SnapshotsOutliveVolume:
		notes = append(notes, profile.SnapshotsOutliveVolume+"=true does not follow: the driver's built-in profile says no, "+
			"and one run cannot show that all of its snapshots outlive their volume.")
	case s.snapshotClasses > 1:
		notes = append(notes, fmt.Sprintf("%s=true does not follow: the driver has %d VolumeSnapshotClasses, and only %s was tried.",
			profile.SnapshotsOutliveVolume, s.snapshotClasses, s.snapshotClass.Name))
	default:
		facts[profile.SnapshotsOutliveVolume] = true
	}
	return facts, notes
}

// withFacts sets facts in a profile annotation, and keeps its other entries.
func withFacts(present string, facts map[string]bool) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		entries = append(entries, fmt.Sprintf("%s=%t", name, facts[name]))
	}
	for entry := range strings.FieldsFuncSeq(present, func(r rune) bool { return r == ',' || r == '\n' }) {
		name, _, _ := strings.Cut(entry, "=")
		if _, replaced := facts[strings.TrimSpace(name)]; !replaced && strings.TrimSpace(entry) != "" {
			entries = append(entries, strings.TrimSpace(entry))
		}
	}
	return strings.Join(entries, ",")
}
