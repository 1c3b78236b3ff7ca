package population

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// These are spelt out, because the package with these constants would link an API client.
const (
	selectedNode      = "volume.kubernetes.io/selected-node"
	boundByController = "pv.kubernetes.io/bound-by-controller"
	provisionedBy     = "pv.kubernetes.io/provisioned-by"
)

// BindsLate tells whether the class waits for the scheduler to select a node.
func (s Storage) BindsLate() bool {
	return ptr.Deref(s.Class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// HasTopology tells whether the driver's volumes have a place.
func (s Storage) HasTopology() bool {
	for _, entry := range s.registrations() {
		if len(entry.TopologyKeys) > 0 {
			return true
		}
	}
	return false
}

// Request is what the provisioner would ask of the driver, if claim did not name the populator.
func (s Storage) Request(claim *corev1.PersistentVolumeClaim) creation.Request {
	return creation.Request{
		Name: "pvc-" + string(claim.UID), Parameters: s.Class.Parameters, Offered: s.offered(claim),
		RequiredBytes: claim.Spec.Resources.Requests.Storage().Value(),
		VolumeMode:    ptr.Deref(claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem),
	}
}

// offered has the entries in the provisioner's order: sorted, and then rotated to the selected node's or by the claim's name.
func (s Storage) offered(claim *corev1.PersistentVolumeClaim) []v1alpha1.Segments {
	entries := placement.Listed(s.Class)
	if len(entries) == 0 || s.Class.Provisioner != s.Driver() { // an in-tree class lists its zones under other keys than the driver's
		entries = placement.Entries(s.Driver(), s.Nodes, s.CSINodes, placement.Allows(s.Class))
	}
	if len(entries) == 0 || !s.HasTopology() {
		return nil
	}
	slices.SortFunc(entries, func(a, b v1alpha1.Segments) int { return cmp.Compare(labels.Set(a).String(), labels.Set(b).String()) })
	entries = slices.CompactFunc(entries, maps.Equal)
	first := int(rotation(claim.Name) % uint32(len(entries)))
	if node := sift.Named(s.Nodes, claim.Annotations[selectedNode]); node != nil {
		first = max(0, slices.IndexFunc(entries, func(entry v1alpha1.Segments) bool { return in(entry)(node) }))
	}
	return slices.Concat(entries[first:], entries[:first])
}

// rotation is the provisioner's: a hash of the word before a claim's ordinal, plus that ordinal.
func rotation(claim string) uint32 {
	word, ordinal := claim, uint64(0)
	if words := strings.Split(claim, "-"); len(words) > 1 {
		if number, err := strconv.ParseUint(words[len(words)-1], 10, 32); err == nil {
			word, ordinal = words[len(words)-2], number
		}
	}
	hash := fnv.New32()
	_, _ = hash.Write([]byte(word)) // it never fails
	return hash.Sum32() + uint32(ordinal)
}

func in(entry v1alpha1.Segments) placement.NodeTest { return placement.In([]v1alpha1.Segments{entry}) }

// Node is the one to select on the scratch claim, which is the only way to steer a provisioner. It is empty where the
// provisioner's own choice is right. skip passes over that many nodes, for which the driver has had no room.
func (s Storage) Node(subject creation.Subject, where *v1alpha1.Placement, zoneKey string, skip int) (string, error) {
	claim := subject.Claim
	if len(where.Topology) == 0 {
		return claim.Annotations[selectedNode], nil
	}
	registered := s.registrations()
	usable := sift.Only(s.Nodes, func(node *corev1.Node) bool {
		_, runs := registered[node.Name]
		return runs && placement.Allows(s.Class)(node)
	})
	var choices []string
	for _, entry := range where.Topology {
		if there := sift.Only(usable, in(entry)); len(there) > 0 {
			choices = append(choices, best(there, subject).Name)
		}
	}
	if len(choices) > 0 {
		return choices[skip%len(choices)], nil
	}
	if offered := s.offered(claim); claim.Annotations[selectedNode] == "" && len(offered) > 0 && maps.Equal(offered[0], where.Topology[0]) {
		return "", nil
	}
	return "", fmt.Errorf("the volume is to go to %s, because of %s, and that zone has no node that runs the driver; add one there, "+
		"since without a proxy only a node can steer a volume", placement.DescribeZones(where.Topology[:1], zoneKey), where.Reason)
}

// best prefers the node that the claim names, then the scheduler's, and then one that suits the member's pod.
func best(nodes []*corev1.Node, subject creation.Subject) *corev1.Node {
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	var suited *corev1.Node
	if slot := subject.Slot(); slot != nil {
		suited = sift.First(nodes, placement.Fit(placement.NextPod(slot.Member, nil), placement.Cluster{}).AtLeast(placement.Unsure))
	}
	own := subject.Claim.Annotations
	return cmp.Or(sift.Named(nodes, own[v1alpha1.TargetNodeAnnotation]), sift.Named(nodes, own[selectedNode]), suited, nodes[0])
}
