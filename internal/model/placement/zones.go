package placement

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// ZoneKey is the key that names a zone in entries: given, if it is set; else the driver's own
// key that ends in "zone"; else Kubernetes' zone key; else the only key that there is.
func ZoneKey(entries []v1alpha1.Segments, given string) (string, error) {
	present := map[string]bool{}
	for _, entry := range entries {
		for key := range entry {
			present[key] = true
		}
	}
	keys := slices.Sorted(maps.Keys(present))
	own := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return !namesZone(key) || key == corev1.LabelTopologyZone || key == corev1.LabelFailureDomainBetaZone
	})
	switch {
	case given != "" && !present[given]:
		return "", fmt.Errorf("--zone-key is %q, but the driver's topology keys are %s; correct the proxy's flag", given, text.List(keys))
	case given != "":
		return given, nil
	case len(own) == 1:
		return own[0], nil
	case len(own) == 0 && present[corev1.LabelTopologyZone]:
		return corev1.LabelTopologyZone, nil
	case len(keys) == 1:
		return keys[0], nil
	}
	return "", fmt.Errorf("it is unclear which of the driver's topology keys (%s) names a zone; give the proxy --zone-key", text.List(keys))
}

func namesZone(key string) bool { return strings.HasSuffix(strings.ToLower(key), "zone") }

// NamesNode tells whether a topology key stands for one node, as that of a local PV or an LVM driver does.
func NamesNode(key string) bool {
	return slices.Contains([]string{"hostname", "node", "nodename", "nodeid"}, strings.ToLower(path.Base(key)))
}

// OnlyNode names the node that a volume lies on. It is empty for a volume that several can reach.
func OnlyNode(entries []v1alpha1.Segments) string {
	if len(entries) != 1 {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(entries[0])) {
		if NamesNode(key) {
			return entries[0][key]
		}
	}
	return ""
}

// zonesIn lists the distinct values of key, in order.
func zonesIn(entries []v1alpha1.Segments, key string) []string {
	var zones []string
	seen := map[string]bool{"": true}
	for _, entry := range entries {
		if zone := entry[key]; !seen[zone] {
			zones, seen[zone] = append(zones, zone), true
		}
	}
	return zones
}

// DescribeZones names the zones of entries for display. Where the zone key is unclear it gives whole entries.
func DescribeZones(entries []v1alpha1.Segments, givenKey string) string {
	if key, err := ZoneKey(entries, givenKey); err == nil {
		return strings.Join(zonesIn(entries, key), ",")
	}
	var whole []string
	for _, entry := range entries {
		var values []string
		for _, key := range slices.Sorted(maps.Keys(entry)) {
			values = append(values, entry[key])
		}
		whole = append(whole, strings.Join(values, "/"))
	}
	return strings.Join(whole, ",")
}

// ZoneOf is [DescribeZones] for a volume's own entries. It is empty for a volume whose only place is a node.
func ZoneOf(entries []v1alpha1.Segments, givenKey string) string {
	if zone := DescribeZones(entries, givenKey); zone != OnlyNode(entries) {
		return zone
	}
	return ""
}

// Meet tells whether some entry of a and some entry of b can be the same place: no key that they share differs.
func Meet(a, b []v1alpha1.Segments) bool {
	return slices.ContainsFunc(a, func(x v1alpha1.Segments) bool {
		return slices.ContainsFunc(b, func(y v1alpha1.Segments) bool {
			for key, value := range x {
				if other, shared := y[key]; shared && other != value {
					return false
				}
			}
			return true
		})
	})
}
