package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// InitialSnapshot is a snapshot's name, or one of the two words below. It is empty if none is asked for.
type InitialSnapshot string

const (
	// Latest takes the claim's newest ready snapshot, and refuses if there is none.
	Latest InitialSnapshot = "latest"
	// LatestOrEmpty is Latest, but starts empty if there is none.
	LatestOrEmpty InitialSnapshot = "latest-or-empty"
)

// Named tells whether one snapshot is asked for by name.
func (s InitialSnapshot) Named() bool { return s != "" && s != Latest && s != LatestOrEmpty }

// Set is what a StatefulSet's annotations ask of its new volumes.
type Set struct {
	InitialSnapshot InitialSnapshot
	Zones           []string
	Reuse           bool
}

// Zone is where ordinal belongs, or empty if the set does not say.
func (s Set) Zone(ordinal int32) string {
	if len(s.Zones) == 0 {
		return ""
	}
	return s.Zones[int(ordinal)%len(s.Zones)]
}

// NeedsProxy tells whether the set asks for what only the populator or a wrapped driver does.
func (s Set) NeedsProxy() bool { return s.InitialSnapshot != "" || len(s.Zones) > 0 || s.Reuse }

// Ours lists the keys that have our prefix, sorted.
func (a Annotations) Ours() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(key string) bool { return !strings.HasPrefix(key, v1alpha1.Group+"/") })
}

// True tells whether key is "true", whatever is wrong with the other annotations.
func (a Annotations) True(key string) bool { return strings.TrimSpace(a[key]) == "true" }

// maxValue leaves room for the zones of hundreds of members.
const maxValue = 4096

// value is an annotation's, without the space around it.
func (a Annotations) value(key string) (string, error) {
	if len(a[key]) > maxValue {
		return "", fmt.Errorf("annotation %.320q is longer than the limit of %d bytes; shorten it", key, maxValue)
	}
	return strings.TrimSpace(a[key]), nil
}

// setAnnotations are those that a StatefulSet may have.
var setAnnotations = []string{
	v1alpha1.InitialSnapshotAnnotation, v1alpha1.ZonesAnnotation, v1alpha1.KeepForAnnotation, v1alpha1.ReuseAnnotation, v1alpha1.AutoMoveAnnotation,
}

// KeepFor reads keep-for from a StatefulSet, a namespace or a StorageClass. It is empty if that is not set.
func KeepFor(annotations Annotations) (v1alpha1.Duration, error) {
	typed, set := annotations[v1alpha1.KeepForAnnotation]
	duration := v1alpha1.Duration(strings.TrimSpace(typed))
	if value, err := text.ParseDuration(string(duration)); err == nil && duration.Value() == 0 {
		duration = v1alpha1.Duration(text.GoDuration(value)) // it has days, which a PV's note must not
	}
	if set && duration.Value() <= 0 {
		return "", fmt.Errorf("annotation %s is %.256q; make it a time such as 12h or 7d", v1alpha1.KeepForAnnotation, typed)
	}
	return duration, nil
}

// ParseSet reads a StatefulSet's annotations. An unknown key with our prefix is an error too:
// ignoring a misspelt initial-snapshot would hand out an empty disk.
func ParseSet(annotations Annotations) (Set, error) {
	var set Set
	for _, key := range annotations.Ours() {
		value, err := annotations.value(key)
		if err != nil {
			return Set{}, err
		}
		switch key {
		case v1alpha1.InitialSnapshotAnnotation:
			if !isLabelValue(value) {
				return Set{}, fmt.Errorf("annotation %s is %.256q; make it a snapshot's name, %s or %s", key, value, Latest, LatestOrEmpty)
			}
			set.InitialSnapshot = InitialSnapshot(value)
		case v1alpha1.ZonesAnnotation:
			for zone := range strings.SplitSeq(value, ",") {
				if zone = strings.TrimSpace(zone); !isLabelValue(zone) {
					return Set{}, fmt.Errorf("annotation %s is %.256q; make it zone names with commas between them, as in zone-a,zone-b", key, value)
				}
				set.Zones = append(set.Zones, zone)
			}
		case v1alpha1.KeepForAnnotation:
			if _, err := KeepFor(annotations); err != nil {
				return Set{}, err
			}
		case v1alpha1.ReuseAnnotation, v1alpha1.AutoMoveAnnotation:
			if value != "true" && value != "false" {
				return Set{}, fmt.Errorf(`annotation %s is %.256q; make it "true" or "false"`, key, value)
			}
			set.Reuse = annotations.True(v1alpha1.ReuseAnnotation)
		case v1alpha1.ModeAnnotation:
			return Set{}, fmt.Errorf("annotation %s has no effect on a StatefulSet; put it on the claim, the namespace or the CSIDriver", key)
		default:
			return Set{}, fmt.Errorf("annotation %.320q is not known; remove it, or correct it to one of %s", key, strings.Join(setAnnotations, ", "))
		}
	}
	return set, nil
}

func isLabelValue(text string) bool {
	return text != "" && len(validation.IsValidLabelValue(text)) == 0
}
