package policy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// SnapshotsAreZonal reads a VolumeSnapshotClass's annotations: whether its snapshots can be
// restored only in the zone of their source.
func SnapshotsAreZonal(annotations Annotations) (bool, error) {
	switch reach, set := annotations[v1alpha1.SnapshotReachAnnotation]; {
	case !set || reach == "any":
		return false, nil
	case reach == "zone":
		return true, nil
	default:
		return false, fmt.Errorf("annotation %s is %.256q; make it zone or any", v1alpha1.SnapshotReachAnnotation, reach)
	}
}

// ZonesPerVolume is how many zones one disk spans. CSI has no field for that, so it comes from the
// StorageClass's annotation, or else from the parameters with which known drivers make a regional disk.
func ZonesPerVolume(class Annotations, parameters map[string]string) (int, error) {
	if text, set := class[v1alpha1.ZonesPerVolumeAnnotation]; set {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return 0, fmt.Errorf("annotation %s is %.256q; make it a number, 1 or more", v1alpha1.ZonesPerVolumeAnnotation, text)
		}
		return n, nil
	}
	for key, value := range parameters {
		key, value = strings.ToLower(key), strings.ToLower(value)
		if (key == "replication-type" && strings.HasPrefix(value, "regional")) || (key == "type" && strings.HasSuffix(value, "-high-availability")) {
			return 2, nil
		}
	}
	return 1, nil
}
