package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Target is where a claim's own annotations send its volume. Either part may be empty.
type Target struct{ Zone, Node string }

// WithoutInherited is a claim's annotations without those that its set's own annotations stand in for.
// Operators such as Zalando's copy a set's annotations to its claim templates, where a copy can go stale.
// The set decides. A copy stays, and is refused, where it asks for data that the set would not give.
func WithoutInherited(claim, set Annotations) Annotations {
	own := maps.Clone(claim)
	maps.DeleteFunc(own, func(key, value string) bool {
		original, has := set[key]
		switch {
		case !has || !slices.Contains(setAnnotations, key):
			return false
		case key == v1alpha1.InitialSnapshotAnnotation:
			return strings.TrimSpace(value) == strings.TrimSpace(original)
		case key == v1alpha1.ReuseAnnotation:
			return set.True(key) || strings.TrimSpace(value) == "false"
		}
		return true
	})
	return own
}

// ParseClaim reads a new claim's annotations. A set copies its claim templates' annotations to
// its claims, so this is where one that was meant for the set itself shows up.
func ParseClaim(annotations Annotations) (Target, error) {
	var target Target
	for _, key := range annotations.Ours() {
		value, err := annotations.value(key)
		if err != nil {
			return Target{}, err
		}
		switch key {
		case v1alpha1.TargetZoneAnnotation:
			target.Zone = value
		case v1alpha1.TargetNodeAnnotation:
			target.Node = value
		case v1alpha1.ModeAnnotation:
			if err := new(Mode).Set(annotations[key]); err != nil {
				return Target{}, fmt.Errorf("annotation %s is %.256q, but %w", key, annotations[key], err)
			}
		default:
			if slices.Contains(setAnnotations, key) {
				return Target{}, fmt.Errorf("annotation %s has no effect on a claim or a claim template; "+
					"move it to the StatefulSet's own metadata, or give it the same value there", key)
			}
			return Target{}, fmt.Errorf("annotation %.320q is not known; remove or correct it", key)
		}
		if value == "" {
			return Target{}, fmt.Errorf("annotation %s is empty; remove it, or give it a value", key)
		}
	}
	return target, nil
}
