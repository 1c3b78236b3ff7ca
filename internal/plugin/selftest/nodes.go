package selftest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// nodesPerZone bounds the nodes that are used, since a pod's affinity names each.
const nodesPerZone = 20

// A nodeSet is the nodes on which the test's pods can run and have volumes.
type nodeSet struct {
	all []*corev1.Node
	// zoneKey is the label that names a node's zone.
	zoneKey string
}

// usableNodes takes a provisioner that has no CSIDriver object, and that no node has registered, to serve every node.
func usableNodes(class *storagev1.StorageClass, isCSI bool, nodes []*corev1.Node, registered []*storagev1.CSINode) nodeSet {
	running := placement.Registrations(registered, class.Provisioner)
	everywhere, allowed := !isCSI && len(running) == 0, placement.Allows(class)
	set := nodeSet{zoneKey: corev1.LabelTopologyZone}
	set.all = sift.Only(nodes, func(node *corev1.Node) bool {
		tainted := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Effect != corev1.TaintEffectPreferNoSchedule
		})
		takesPods := lifecycle.NodeReady(node) && !node.Spec.Unschedulable && !tainted && node.Labels[corev1.LabelOSStable] != "windows"
		_, runs := running[node.Name]
		return takesPods && allowed(node) && (everywhere || runs)
	})
	key, err := placement.ZoneKey(placement.Entries(class.Provisioner, set.all, registered, allowed), "")
	if err == nil && !placement.NamesNode(key) {
		set.zoneKey = key
	}
	inZone := map[string]int{}
	set.all = sift.Only(set.all, func(node *corev1.Node) bool {
		inZone[node.Labels[set.zoneKey]]++
		return inZone[node.Labels[set.zoneKey]] <= nodesPerZone
	})
	return set
}

// zone is empty for a node that has none.
func (s nodeSet) zone(name string) string {
	if node := sift.Named(s.all, name); node != nil {
		return node.Labels[s.zoneKey]
	}
	return ""
}

// describe names a node, and its zone if it has one.
func (s nodeSet) describe(name string) string {
	if zone := s.zone(name); zone != "" {
		return name + " (" + zone + ")"
	}
	return name
}

func (s nodeSet) reaching(pv *corev1.PersistentVolume) []*corev1.Node {
	return sift.Only(s.all, placement.Reaches(pv))
}

// beside returns the nodes that reach pv, and are in the zone of the node home.
func (s nodeSet) beside(pv *corev1.PersistentVolume, home string) []*corev1.Node {
	return sift.Only(s.reaching(pv), func(node *corev1.Node) bool { return node.Labels[s.zoneKey] == s.zone(home) })
}

// inAnotherZone returns the nodes of one zone that is not that of home. Where it can, it takes a zone that pv does not span.
func (s nodeSet) inAnotherZone(pv *corev1.PersistentVolume, home string) []*corev1.Node {
	others := sift.Only(s.all, func(node *corev1.Node) bool {
		return s.zone(home) != "" && !slices.Contains([]string{"", s.zone(home)}, node.Labels[s.zoneKey])
	})
	if len(others) == 0 {
		return nil
	}
	reaches := placement.Reaches(pv)
	chosen := others[max(0, slices.IndexFunc(others, func(node *corev1.Node) bool { return !reaches(node) }))]
	return sift.Only(others, func(node *corev1.Node) bool { return node.Labels[s.zoneKey] == chosen.Labels[s.zoneKey] })
}

// withNeighbour names a node whose zone has another one. It names the preferred node if that will do, or if no node will.
func (s nodeSet) withNeighbour(preferred string) string {
	for _, node := range slices.Concat(only(s.all, preferred), s.all) {
		sameZone := func(other *corev1.Node) bool { return other.Labels[s.zoneKey] == node.Labels[s.zoneKey] }
		if slices.ContainsFunc(without(s.all, node.Name), sameZone) {
			return node.Name
		}
	}
	return preferred
}

func without(nodes []*corev1.Node, name string) []*corev1.Node {
	return sift.Only(nodes, func(node *corev1.Node) bool { return node.Name != name })
}

func only(nodes []*corev1.Node, name string) []*corev1.Node {
	return sift.Only(nodes, func(node *corev1.Node) bool { return node.Name == name })
}
