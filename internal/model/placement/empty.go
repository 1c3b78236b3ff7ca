package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// Listed returns the entries of a class's allowedTopologies, made as the provisioner makes them. class may be nil.
func Listed(class *storagev1.StorageClass) []v1alpha1.Segments {
	if class == nil {
		return nil
	}
	var all []v1alpha1.Segments
	for _, term := range class.AllowedTopologies {
		entries := []v1alpha1.Segments{{}}
		for _, expression := range term.MatchLabelExpressions {
			var longer []v1alpha1.Segments
			for _, entry := range entries {
				for _, value := range expression.Values {
					longer = append(longer, v1alpha1.Segments(labels.Merge(labels.Set(entry), labels.Set{expression.Key: value})))
				}
			}
			entries = longer
		}
		all = append(all, entries...)
	}
	return all
}

// emptyZones are the zones that the provisioner would use, and that have no node at this moment.
// The provisioner offers every zone in a class's allowedTopologies, and an autoscaler adds a node for a pod whose volume is in one.
type emptyZones struct {
	key     string
	entries []v1alpha1.Segments
	// standIns has, for each entry, the node that is expected to come there. Such a node has no name.
	standIns []*corev1.Node
	// doubtful is true if the pod's kind of node is missing from a zone that has nodes, and so may never come to these.
	doubtful bool
}

// findEmptyZones takes the test of the nodes that suit the pod.
func findEmptyZones(c Choices, suits NodeTest) emptyZones {
	known := distinct(slices.Concat(c.Offered, c.Others, c.Listed))
	key, err := ZoneKey(known, c.ZoneKey)
	if err != nil || len(c.Nodes) == 0 {
		return emptyZones{} // a demand for a zone reports the unclear key
	}
	suited := sift.Only(c.Nodes, suits)
	hasNode, hasSuited := zonesOfNodes(c.Nodes, key), zonesOfNodes(suited, key)
	models := c.Nodes
	if len(suited) > 0 {
		models = suited[:1]
	}
	empty := emptyZones{key: key}
	for _, entry := range known {
		switch zone := entry[key]; {
		case zone == "" || hasSuited[zone]:
		case hasNode[zone]:
			empty.doubtful = empty.doubtful || (len(suited) > 0 && suits(empty.movedTo(entry, suited[0])))
		default:
			empty.entries = append(empty.entries, entry)
			empty.standIns = append(empty.standIns, empty.standIn(entry, models, suits))
		}
	}
	return empty
}

func zonesOfNodes(nodes []*corev1.Node, key string) map[string]bool {
	zones := map[string]bool{}
	for _, node := range nodes {
		zones[node.Labels[key]] = true
	}
	return zones
}

// standIn is like one of models, if possible one that suits the pod.
func (e emptyZones) standIn(entry v1alpha1.Segments, models []*corev1.Node, suits NodeTest) *corev1.Node {
	for _, model := range models {
		if moved := e.movedTo(entry, model); suits(moved) {
			return moved
		}
	}
	return e.movedTo(entry, models[0])
}

// movedTo is a node with model's labels in the place of entry. Nodes name their zone under several keys.
func (e emptyZones) movedTo(entry v1alpha1.Segments, model *corev1.Node) *corev1.Node {
	moved := map[string]string{}
	for key, value := range model.Labels {
		if namesZone(key) && value == model.Labels[e.key] {
			value = entry[e.key]
		}
		moved[key] = value
	}
	delete(moved, corev1.LabelHostname)
	maps.Copy(moved, entry)
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: moved}}
}

// expected tests whether a node exists, or can be expected to come.
func (e emptyZones) expected(node *corev1.Node) bool {
	return !e.doubtful || !slices.Contains(e.standIns, node)
}
