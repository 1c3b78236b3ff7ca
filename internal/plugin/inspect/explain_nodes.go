package inspect

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

func (s subject) held(v *volume) *finding {
	if !s.placed() || !singleNode(v) {
		return nil
	}
	hold, event := v.Hold(v1alpha1.MountHold), s.warning(v.Claim.UID, string(reasons.VolumeHeld))
	if s.starting() && !s.Sees(cluster.Holds) && event != nil && !kube.LastSeen(event).Before(s.own.CreationTimestamp.Time) {
		f := found(held, "Another node held claim %s when its pod last tried to mount it.", v.ClaimName)
		f.sawEvent(event)
		s.offerRoom(f, v, elsewhere(s.PodsUsing(v), s.own))
		return f
	}
	if hold == nil || hold.Spec.Node == s.own.Spec.NodeName || s.twoNodes(v) != nil {
		return nil
	}
	holder := hold.Spec.Node
	f := found(held, "Node %s holds claim %s, so the pod on node %s may not mount it.", holder, v.ClaimName, s.own.Spec.NodeName)
	if !s.starting() {
		f = found(held, "Node %s holds claim %s, and may still have it mounted, while the pod runs on node %s.", holder, v.ClaimName, s.own.Spec.NodeName)
	}
	f.saw("The hold on %s was taken at %s.", v.Title(), page.Moment(hold.CreationTimestamp.Time))
	release := func(reason string) advice.Command {
		return s.kubectl("ordinal", "release-hold", "pv/"+v.PVName, "--node", holder, "--reason", reason)
	}
	switch pods, alive := s.showNode(f, v, holder); {
	case alive && len(pods) > 0:
		s.offerRoom(f, v, pods)
	case alive:
		f.saw("The hold ends by itself once that node has unmounted the volume.")
		f.offer(option, "If it stays, make sure that nothing is mounted there, and end it.", release("nothing is mounted there"))
	default:
		f.offer(repair, "Make sure that the node is off, since one that is only cut off still writes. Then end its hold.", release("the node is off"))
		s.offerTaint(f, option, holder)
	}
	return f
}

func (s subject) stillAttached(v *volume) *finding {
	if !s.starting() || !singleNode(v) {
		return nil
	}
	if event := s.warning(s.own.UID, "FailedAttachVolume"); !s.Sees(cluster.Attachments) && event != nil && multiAttach(event, v) {
		f := found(stillAttached, "Claim %s was still attached to another node when Kubernetes last tried.", v.ClaimName)
		f.sawEvent(event)
		s.offerRoom(f, v, elsewhere(s.PodsUsing(v), s.own))
		return f
	}
	for _, attachment := range s.Attachments {
		node := attachment.Spec.NodeName
		if v.PVName == "" || ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "") != v.PVName || node == s.own.Spec.NodeName {
			continue
		}
		f := found(stillAttached, "Claim %s is still attached to node %s, so it cannot be attached to node %s.", v.ClaimName, node, s.own.Spec.NodeName)
		f.saw("VolumeAttachment %s has %s there.", attachment.Name, v.Title())
		if failure := attachment.Status.DetachError; failure != nil {
			f.saw("The driver cannot detach it: %s", failure.Message)
		}
		switch pods, alive := s.showNode(f, v, node); {
		case alive && len(pods) > 0:
			s.offerRoom(f, v, pods)
		case !alive && sift.Named(s.Nodes, node) != nil:
			s.offerTaint(f, repair, node)
		default:
			f.saw("Kubernetes detaches it by itself, which can take six minutes.")
		}
		return f
	}
	return nil
}

// showNode says what is known of a node that is in the way. One that cannot be seen counts as alive.
func (s subject) showNode(f *finding, v *volume, name string) (pods []*corev1.Pod, alive bool) {
	switch node := sift.Named(s.Nodes, name); {
	case !s.Sees(cluster.Nodes):
		alive = true
	case node == nil:
		f.saw("Node %s no longer exists.", name)
	case lifecycle.NodeReady(node):
		alive = true
		f.saw("Node %s is Ready.", name)
	default:
		f.saw("Node %s is not Ready.", name)
	}
	pods = sift.Only(s.PodsUsing(v), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == name })
	for _, pod := range pods {
		f.saw("Pod %s has the claim there.", pod.Name)
	}
	return pods, alive
}

// silentNode finds a pod whose own node has stopped reporting, or has gone.
func (s subject) silentNode() *finding {
	if !s.placed() || !s.Sees(cluster.Nodes) {
		return nil
	}
	name := s.own.Spec.NodeName
	node := sift.Named(s.Nodes, name)
	if node == nil {
		return found(nodeNotReady, "The pod is on node %s, which no longer exists. Kubernetes deletes such a pod within a minute or two.", name)
	}
	if lifecycle.NodeReady(node) {
		return nil
	}
	f := found(nodeNotReady, "The pod is on node %s, which is not Ready. That node may still run it, so its volumes are not free for another.", name)
	s.offerTaint(f, option, name)
	return f
}

func (s subject) offerTaint(f *finding, kind fixKind, name string) {
	switch node := sift.Named(s.Nodes, name); {
	case node == nil:
	case lifecycle.OutOfService(node):
		f.saw("Node %s has the out-of-service taint, so Kubernetes is taking its pods and volumes away.", name)
	default:
		stillDown, taint := cluster.OutOfServiceArgs(node)
		f.offer(kind, "If the node is not coming back soon, make sure that it is off. Then end its holds, and let Kubernetes take its pods and volumes away. "+
			"Remove the taint once the node is back.", s.session.Kubectl(stillDown...).Then(s.session.Kubectl(taint...)))
	}
}

// driverMissing finds a pod on a node where the driver of its volume has not registered.
func (s subject) driverMissing(v *volume) *finding {
	if !s.placed() || v.PV == nil || v.PV.Spec.CSI == nil || !s.Sees(cluster.CSINodes) || s.silentNode() != nil {
		return nil
	}
	var nodes []string
	for _, node := range s.CSINodes {
		if placement.Registration(node, v.Driver) != nil {
			nodes = append(nodes, node.Name)
		}
	}
	if slices.Contains(nodes, s.own.Spec.NodeName) {
		return nil
	}
	f := found(driverMissing, "Driver %s is not registered on node %s, so no volume of it can be mounted or unmounted there.", v.Driver, s.own.Spec.NodeName)
	f.saw("The nodes on which driver %s is registered: %s.", v.Driver, text.List(nodes))
	f.saw("See that the driver's node pod runs on node %s, and that it is given the folder that kubelet uses there.", s.own.Spec.NodeName)
	f.sawEvent(s.warnings(s.own.UID)...)
	return f
}
