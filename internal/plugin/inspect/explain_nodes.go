package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

const (
	twoWriters = "TwoWriters"
	twoFolders = "HostPath"
)

// singleNode tells whether v is for one node at a time.
func singleNode(v *volume) bool {
	modes := v.Claim.Spec.AccessModes
	if v.PV != nil {
		modes = v.PV.Spec.AccessModes
	}
	return !volumes.ManyNodes(modes)
}

// starting tells whether the pod has a node, and waits there.
func (s subject) starting() bool {
	return s.own != nil && s.own.Spec.NodeName != "" && s.own.Status.Phase == corev1.PodPending
}

// twoNodes finds a single-node volume that is in use on two. The oldest pod's node is the one that stays.
func (s subject) twoNodes(v *volume) *finding {
	hostPath := v.PV != nil && v.PV.Spec.HostPath != nil
	users := sift.Only(s.PodsUsing(v), func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && (hostPath || pod.Status.Phase == corev1.PodRunning)
	})
	others := sift.Only(users, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != users[0].Spec.NodeName })
	if len(others) == 0 || !singleNode(v) {
		return nil
	}
	home := users[0].Spec.NodeName
	f := &finding{Cause: twoWriters, Summary: fmt.Sprintf("The ReadWriteOnce claim %s is mounted on two nodes at once, which can corrupt it.", v.ClaimName)}
	for _, pod := range users {
		f.saw("Pod %s has it on node %s.", pod.Name, pod.Spec.NodeName)
	}
	if hostPath {
		f.Cause, f.Summary = twoFolders, fmt.Sprintf(
			"The ReadWriteOnce claim %s is a hostPath PV used from two nodes, so it is really two folders with different data.", v.ClaimName)
		f.saw("PV %s is the folder %s of whichever node mounts it. That makes no CSI call, so no guard can refuse it.", v.PVName, v.ID)
		if v.PV.Spec.NodeAffinity == nil {
			host := cmp.Or(ptr.Deref(sift.Named(s.Nodes, home), corev1.Node{}).Labels[corev1.LabelHostname], home)
			patch := fmt.Sprintf(`{"spec":{"nodeAffinity":{"required":{"nodeSelectorTerms":[{"matchExpressions":[{"key":%q,"operator":"In","values":[%q]}]}]}}}}`, corev1.LabelHostname, host)
			f.offer(lasting, "Tie the PV for good to node "+home+", which has the oldest pod. First copy what you need from the other folders.",
				s.session.Kubectl("patch", "pv", v.PVName, "-p", patch))
		}
	}
	s.offerStop(f, others)
	if !hostPath {
		f.offer(option, "See whether its driver is wrapped and in enforce mode, which refuses a second node.", s.session.Kubectl("ordinal", "check"))
	}
	return f
}

// toStop is the pods that are in the subject's way, unless the claim's own member is one of them: then it is the subject.
func (s subject) toStop(v *volume, inTheWay []*corev1.Pod) []*corev1.Pod {
	if slices.ContainsFunc(inTheWay, func(pod *corev1.Pod) bool { return pod.Name == v.Member }) {
		return []*corev1.Pod{s.own}
	}
	return inTheWay
}

func (s subject) offerStop(f *finding, pods []*corev1.Pod) {
	for _, pod := range pods {
		description := "Stop pod " + pod.Name + " on node " + pod.Spec.NodeName + "."
		if len(pod.OwnerReferences) > 0 {
			description += fmt.Sprintf(" Its %s will replace it, so keep that off other nodes, or scale it down.", pod.OwnerReferences[0].Kind)
		}
		f.offer(repair, description, s.kubectl("delete", "pod", pod.Name))
	}
}

func (s subject) held(v *volume) *finding {
	if !s.starting() || !singleNode(v) {
		return nil
	}
	hold := v.Hold(v1alpha1.MountHold)
	if event := s.warning(v.Claim.UID, string(reasons.VolumeHeld)); !s.Sees(cluster.Holds) && event != nil && !kube.LastSeen(event).Before(s.own.CreationTimestamp.Time) {
		f := &finding{Cause: "Held", Summary: fmt.Sprintf("Another node held claim %s when its pod last tried to mount it.", v.ClaimName)}
		f.sawEvent(event)
		return f
	}
	if hold == nil || hold.Spec.Node == s.own.Spec.NodeName {
		return nil
	}
	holder := hold.Spec.Node
	f := &finding{Cause: "Held", Summary: fmt.Sprintf("Node %s holds claim %s, so its pod may not mount it on node %s.", holder, v.ClaimName, s.own.Spec.NodeName)}
	f.saw("The hold on %s was taken at %s.", v.Title(), page.Moment(hold.CreationTimestamp.Time))
	pods, alive := s.showNode(f, v, holder)
	release := s.kubectl("ordinal", "release-hold", "pv/"+v.PVName, "--node", holder, "--reason", "the node is off")
	switch {
	case alive && len(pods) > 0:
		s.offerStop(f, s.toStop(v, pods))
	case alive:
		f.saw("The hold ends by itself once that node has unmounted the volume.")
		release = s.kubectl("ordinal", "release-hold", "pv/"+v.PVName, "--node", holder, "--reason", "nothing is mounted there")
		f.offer(option, "If it stays, make sure that nothing is mounted there, and end it.", release)
	default:
		f.offer(repair, "Make sure that the node is off, since one that is only cut off still writes. Then end its hold.", release)
		if sift.Named(s.Nodes, holder) != nil {
			f.offer(option, "Once it is off, end all of its holds, and let Kubernetes take its pods and volumes away.", s.outOfService(holder))
		}
	}
	return f
}

func (s subject) stillAttached(v *volume) *finding {
	if !s.starting() || !singleNode(v) {
		return nil
	}
	if event := s.warning(s.own.UID, "FailedAttachVolume"); !s.Sees(cluster.Attachments) && event != nil && multiAttach(event, v) {
		f := &finding{Cause: "StillAttached", Summary: fmt.Sprintf("Claim %s was still attached to another node when Kubernetes last tried.", v.ClaimName)}
		f.sawEvent(event)
		return f
	}
	for _, attachment := range s.Attachments {
		node := attachment.Spec.NodeName
		if v.PVName == "" || ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "") != v.PVName || node == s.own.Spec.NodeName {
			continue
		}
		f := &finding{Cause: "StillAttached", Summary: fmt.Sprintf("Claim %s is still attached to node %s, so it cannot be attached to node %s.", v.ClaimName, node, s.own.Spec.NodeName)}
		f.saw("VolumeAttachment %s has %s there.", attachment.Name, v.Title())
		if failure := attachment.Status.DetachError; failure != nil {
			f.saw("The driver cannot detach it: %s", failure.Message)
		}
		switch pods, alive := s.showNode(f, v, node); {
		case alive && len(pods) > 0:
			s.offerStop(f, s.toStop(v, pods))
		case !alive && sift.Named(s.Nodes, node) != nil:
			f.offer(repair, "Make sure that the node is off. Then let Kubernetes take all of its pods and volumes away.", s.outOfService(node))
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

// silentNode finds a pod whose own node has stopped reporting.
func (s subject) silentNode() *finding {
	if s.own == nil || s.ready() {
		return nil
	}
	node := sift.Named(s.Nodes, s.own.Spec.NodeName)
	if node == nil || lifecycle.NodeReady(node) {
		return nil
	}
	f := &finding{Cause: "NodeNotReady", Summary: "Its pod is on node " + node.Name + ", which is not Ready, and is not replaced while that node may still run it."}
	f.offer(option, "If the node is not coming back, make sure that it is off. Then let Kubernetes take all of its pods and volumes away.", s.outOfService(node.Name))
	return f
}

func (s subject) outOfService(node string) advice.Command {
	return s.session.Kubectl("taint", "node", node, corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute")
}
