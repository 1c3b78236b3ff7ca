package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// IsAt tells whether pv is bound to a place: it can be reached from one of nodes and not from just anywhere,
// or its node affinity names zone, which may have lost its nodes. zone may be empty.
func IsAt(pv *corev1.PersistentVolume, zone string, nodes []*corev1.Node) bool {
	reaches := Reaches(pv)
	if slices.ContainsFunc(nodes, reaches) {
		return !reaches(&corev1.Node{})
	}
	return slices.ContainsFunc(volumes.Topology(pv), func(entry v1alpha1.Segments) bool {
		for key, value := range entry {
			if namesZone(key) && value == zone && zone != "" {
				return true
			}
		}
		return false
	})
}

// Unlocated tells whether pv's data is on one node, and pv does not say on which.
func Unlocated(pv *corev1.PersistentVolume) bool {
	return pv.Spec.HostPath != nil && pv.Spec.NodeAffinity == nil
}
