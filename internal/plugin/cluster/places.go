package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// LocateOnNodes gives each volume that lies on one node the zone of that node. It needs Nodes to have been read.
func (c *Cluster) LocateOnNodes() {
	for _, v := range sift.Only(c.Volumes, func(v *Volume) bool { return v.Node != "" && v.Zone == "" }) {
		if node := sift.First(c.Nodes, placement.In(v.topology)); node != nil {
			v.Zone = node.Labels[corev1.LabelTopologyZone]
		}
	}
}

// locate sets Zone and Node from where the volume can be reached. zone is the record's name for that place, if it has one.
func (v *Volume) locate(topology []v1alpha1.Segments, zone string) {
	v.topology, v.Zone, v.Node = topology, cmp.Or(zone, placement.DescribeZones(topology, "")), placement.OnlyNode(topology)
	if v.Zone == v.Node {
		v.Zone = ""
	}
}

// A NodeState is what is known of a node that has a hold.
type NodeState string

// The states. The empty one means that nodes cannot be seen, or that a driver's ID for the node names none.
const (
	NodeReady    NodeState = "Ready"
	NodeNotReady NodeState = "NotReady"
	NodeGone     NodeState = "Gone"
)

// Holder names the node that has hold, and gives its state. It needs Nodes and CSINodes to have been read.
func (c *Cluster) Holder(hold *v1alpha1.VolumeHold) (string, NodeState) {
	name := hold.Spec.Node
	if hold.Spec.Kind == v1alpha1.AttachHold {
		registered := sift.First(c.CSINodes, func(node *storagev1.CSINode) bool {
			return slices.ContainsFunc(node.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == hold.Spec.Driver && d.NodeID == name })
		})
		if registered == nil {
			return name, ""
		}
		name = registered.Name
	}
	switch node := sift.Named(c.Nodes, name); {
	case !c.Sees(Nodes):
		return name, ""
	case node == nil:
		return name, NodeGone
	case lifecycle.NodeReady(node):
		return name, NodeReady
	}
	return name, NodeNotReady
}

// OutOfServiceArgs are those of two kubectl commands. The second tells Kubernetes and csi-ordinal that a node is off.
// It may run only after the first, which fails if the node has come back since it was read.
func OutOfServiceArgs(node *corev1.Node) (stillDown, taint []string) {
	status := corev1.ConditionUnknown
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			status = condition.Status
		}
	}
	return []string{"wait", "node/" + node.Name, "--for=condition=Ready=" + string(status), "--timeout=0"},
		[]string{"taint", "node", node.Name, corev1.TaintNodeOutOfService + "=nodeshutdown:NoExecute"}
}

// In is the part of a cluster that bears on one namespace.
func (c *Cluster) In(namespace string) Cluster {
	part := *c
	part.Namespace = namespace
	part.Claims, part.Events, part.Pods = in(c.Claims, namespace), in(c.Events, namespace), in(c.Pods, namespace)
	part.Sets, part.Snapshots, part.Swaps = in(c.Sets, namespace), in(c.Snapshots, namespace), in(c.Swaps, namespace)
	part.Volumes = sift.Only(c.Volumes, func(v *Volume) bool { return v.Namespace == namespace || v.KeptFrom != nil || v.Claim == nil })
	return part
}

func in[T metav1.Object](objects []T, namespace string) []T {
	return sift.Only(objects, func(o T) bool { return o.GetNamespace() == namespace })
}
