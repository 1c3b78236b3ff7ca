package placement

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// NodeTest says whether a node will do.
type NodeTest func(*corev1.Node) bool

// Reaches tests a node against a PV's node affinity. For a migrated in-tree PV, Kubernetes reads the zone from
// the CSI driver's label, so a node need not have the deprecated label that the PV names.
func Reaches(pv *corev1.PersistentVolume) NodeTest {
	asWritten, migrated := meetsAffinity(pv), volumes.Migrated(pv)
	switch {
	case migrated == nil:
		return asWritten
	case pv.Spec.NodeAffinity == nil: // the PV's zone label, if it has one, stands for its affinity
		return meetsAffinity(migrated)
	}
	asMigrated := meetsAffinity(migrated)
	return func(node *corev1.Node) bool { return asWritten(node) || asMigrated(node) }
}

func meetsAffinity(pv *corev1.PersistentVolume) NodeTest {
	if pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
		return func(*corev1.Node) bool { return true }
	}
	selector := nodeaffinity.NewLazyErrorNodeSelector(pv.Spec.NodeAffinity.Required)
	return func(node *corev1.Node) bool {
		matches, _ := selector.Match(node)
		return matches
	}
}

// In tests whether a node lies in one of entries.
func In(entries []v1alpha1.Segments) NodeTest {
	shapes, wanted := shapesOf(entries), among(entries)
	return func(node *corev1.Node) bool {
		return slices.ContainsFunc(shapes, func(keys []string) bool { return wanted(project(node, keys)) })
	}
}

// Allows tests a node against a StorageClass's allowedTopologies. A nil class allows all.
func Allows(class *storagev1.StorageClass) NodeTest {
	return func(node *corev1.Node) bool {
		return class == nil || len(class.AllowedTopologies) == 0 || slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
			return !slices.ContainsFunc(term.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool {
				value, has := node.Labels[e.Key]
				return !has || !slices.Contains(e.Values, value)
			})
		})
	}
}

// Entries lists the distinct topology entries of the allowed nodes on which driver runs, made as the provisioner makes them.
func Entries(driver string, nodes []*corev1.Node, registered []*storagev1.CSINode, allowed NodeTest) []v1alpha1.Segments {
	running := Registrations(registered, driver)
	found := map[string]v1alpha1.Segments{}
	for _, node := range nodes {
		if entry := project(node, running[node.Name].TopologyKeys); len(entry) > 0 && allowed(node) {
			found[identity(entry)] = entry
		}
	}
	var entries []v1alpha1.Segments
	for _, id := range slices.Sorted(maps.Keys(found)) {
		entries = append(entries, found[id])
	}
	return entries
}

// inhabited returns the entries in which one of nodes lies.
func inhabited(entries []v1alpha1.Segments, nodes []*corev1.Node) []v1alpha1.Segments {
	has := map[string]bool{}
	for _, keys := range shapesOf(entries) {
		for _, node := range nodes {
			has[identity(project(node, keys))] = true
		}
	}
	return sift.Only(entries, func(entry v1alpha1.Segments) bool { return has[identity(entry)] })
}

// project is node's entry under keys, or nil if it lacks one of them.
func project(node *corev1.Node, keys []string) v1alpha1.Segments {
	entry := v1alpha1.Segments{}
	for _, key := range keys {
		value, has := node.Labels[key]
		if !has {
			return nil
		}
		entry[key] = value
	}
	return entry
}

// shapesOf lists the distinct sets of keys. There are few, even where each node has an entry of its own.
func shapesOf(entries []v1alpha1.Segments) [][]string {
	shapes := map[string][]string{}
	for _, entry := range entries {
		keys := slices.Sorted(maps.Keys(entry))
		shapes[strings.Join(keys, ",")] = keys
	}
	return slices.Collect(maps.Values(shapes))
}

func identity(entry v1alpha1.Segments) string { return labels.Set(entry).String() }
