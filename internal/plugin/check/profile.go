package check

import (
	"fmt"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// profile shows the facts that apply to the driver, written as the annotation takes them.
func (d *driver) profile(s *section) {
	if !d.Sees(cluster.CSIDrivers) {
		return
	}
	var annotations map[string]string
	if object := d.csiDrivers[d.name]; object != nil {
		annotations = object.Annotations
	}
	applied, err := profile.For(d.name, annotations)
	annotated := strings.TrimSpace(annotations[v1alpha1.ProfileAnnotation]) != ""
	origin := "the safe values, since the driver is not known"
	switch {
	case err != nil:
		origin = "the safe values, since the annotation cannot be read"
		s.add(problem, "The profile is not applied: "+err.Error()+".")
	case annotated && applied.Source != "":
		origin = "built in, and the CSIDriver's annotation"
	case annotated:
		origin = "by the CSIDriver's annotation"
	case applied.Source != "":
		origin = "built in"
	}
	s.fact("Profile", origin+": "+describeProfile(applied))
}

func describeProfile(p profile.Profile) string {
	var facts []string
	add := func(name string, value any) { facts = append(facts, fmt.Sprint(name, "=", value)) }
	add(profile.SeparateVolumes, p.SeparateVolumes)
	add(profile.DetachFences, p.DetachFences)
	add(profile.SnapshotsOutliveVolume, p.SnapshotsOutliveVolume)
	add(profile.NeverStages, p.NeverStages)
	if p.CutsBeforeReady {
		add(profile.CutsBeforeReady, true)
	}
	if p.MountsOnce {
		add(profile.MountsOnce, true)
	}
	if p.DeletesTopFolder {
		add(profile.DeletesTopFolder, true)
	}
	if p.MaxSnapshots > 0 {
		add(profile.MaxSnapshots, p.MaxSnapshots)
	}
	if p.SnapshotInterval > 0 {
		add(profile.SnapshotInterval, text.Duration(p.SnapshotInterval))
	}
	return strings.Join(facts, ", ")
}
