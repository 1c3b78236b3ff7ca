package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// shared finds other pods that name a member's own claim. Even one that has ended keeps the claim from being replaced.
func (s subject) shared(v *volume) *finding {
	strangers := sift.Only(s.PodsNaming(v), func(pod *corev1.Pod) bool { return pod.Name != s.name })
	if v.Member != s.name || len(strangers) == 0 || v.ClaimTerminating || s.twoNodes(v) != nil {
		return nil
	}
	f := found(claimShared, "Another pod also names claim %s, so restore and move are refused.", v.ClaimName)
	for _, pod := range strangers {
		f.saw("Pod %s names the claim, and is %s.", pod.Name, pod.Status.Phase)
		if lifecycle.PodEnded(pod) || metav1.GetControllerOf(pod) == nil {
			f.offer(option, "Once you no longer need the other pod, delete it.", s.kubectl("delete", "pod", pod.Name))
		}
	}
	return f
}

// sharedDisk finds a second bound PV of the same disk.
func (s subject) sharedDisk(v *volume) *finding {
	if v.PV == nil {
		return nil
	}
	twin := retention.BoundTwin(v.PV, "", s.PVs)
	if twin == nil || twin.Spec.ClaimRef == nil {
		return nil
	}
	ref := twin.Spec.ClaimRef
	f := found(sharedDisk, "The disk of claim %s is also behind claim %s/%s, so two pods can write to it.", v.ClaimName, ref.Namespace, ref.Name)
	f.saw("PVs %s and %s both have %s. Deleting a claim whose PV has the reclaim policy Delete deletes the disk for both.", v.PVName, twin.Name, v.Title())
	return f
}

// singleNode tells whether v is for one node at a time.
func singleNode(v *volume) bool {
	modes := v.Claim.Spec.AccessModes
	if v.PV != nil {
		modes = v.PV.Spec.AccessModes
	}
	return !volumes.ManyNodes(modes)
}

// twoNodes finds a single-node volume that is in use on two.
func (s subject) twoNodes(v *volume) *finding {
	if !singleNode(v) {
		return nil
	}
	if v.PV != nil && v.PV.Spec.HostPath != nil {
		return s.twoFolders(v)
	}
	users := sift.Only(s.PodsUsing(v), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodRunning })
	if len(users) == 0 {
		return nil
	}
	stays := cmp.Or(sift.Named(users, v.Member), users[0])
	if len(elsewhere(users, stays)) == 0 {
		return nil
	}
	f := found(twoWriters, "The ReadWriteOnce claim %s is mounted on two nodes at once, which can corrupt it.", v.ClaimName)
	for _, pod := range users {
		f.saw("Pod %s has it on node %s.", pod.Name, pod.Spec.NodeName)
	}
	s.offerStop(f, elsewhere(users, stays), stays)
	f.saw("A wrapped driver in enforce mode refuses the second node. The verb check shows how driver %s stands.", v.Driver)
	return f
}

func elsewhere(pods []*corev1.Pod, from *corev1.Pod) []*corev1.Pod {
	return sift.Only(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" && pod.Spec.NodeName != from.Spec.NodeName })
}

// twoFolders finds a hostPath PV that pods can have on more than one node. The oldest pod's node is the one that stays.
func (s subject) twoFolders(v *volume) *finding {
	users := sift.Only(s.PodsUsing(v), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
	if len(users) == 0 {
		return nil
	}
	home, others, untied := users[0].Spec.NodeName, elsewhere(users, users[0]), v.PV.Spec.NodeAffinity == nil
	f := found(twoFolders, "The ReadWriteOnce claim %s is a hostPath PV used from two nodes, so it is really two folders with different data.", v.ClaimName)
	if len(others) == 0 {
		successor := users[0].DeepCopy()
		if metav1.GetControllerOf(successor) != nil {
			successor.Spec.NodeName = ""
		}
		if !untied || len(sift.Only(s.Nodes, s.fit(placement.Pod{Pod: successor}).AtLeast(placement.NotNow))) < 2 {
			return nil
		}
		f = found(twoFolders, "Claim %s is a hostPath PV that is tied to no node, so a pod on another node starts on another folder.", v.ClaimName)
	}
	for _, pod := range users {
		f.saw("Pod %s has it on node %s.", pod.Name, pod.Spec.NodeName)
	}
	f.saw("PV %s is the folder %s of whichever node mounts it. That makes no CSI call, so no guard can refuse it.", v.PVName, v.ID)
	if untied {
		host := cmp.Or(ptr.Deref(sift.Named(s.Nodes, home), corev1.Node{}).Labels[corev1.LabelHostname], home)
		affinity, _ := json.Marshal(volumes.Affinity([]v1alpha1.Segments{{corev1.LabelHostname: host}})) // every field can be encoded
		f.offer(lasting, "Tie the PV for good to node "+home+", which has the oldest pod. First copy what you need from the other folders.",
			s.session.Kubectl("patch", "pv", v.PVName, "-p", fmt.Sprintf(`{"spec":{"nodeAffinity":%s}}`, affinity)))
	}
	for _, pod := range others {
		f.offer(repair, "Stop pod "+pod.Name+". A successor of it can then run only beside the folder.", s.kubectl("delete", "pod", pod.Name))
	}
	return f
}

// offerRoom stops the pods that are in the subject's way, unless the claim's own member is one of them: then it is the subject.
func (s subject) offerRoom(f *finding, v *volume, inTheWay []*corev1.Pod) {
	if own := sift.Named(inTheWay, v.Member); own != nil {
		s.offerStop(f, []*corev1.Pod{s.own}, own)
	} else {
		s.offerStop(f, inTheWay, s.own)
	}
}

// offerStop stops pods for good, so that stays can have their claim. To delete a pod that has an owner would only replace it.
func (s subject) offerStop(f *finding, pods []*corev1.Pod, stays *corev1.Pod) {
	for _, pod := range pods {
		switch owner, deployment := metav1.GetControllerOf(pod), member.DeploymentOf(pod); {
		case pod.DeletionTimestamp != nil:
			f.saw("Pod %s is being stopped already.", pod.Name)
		case owner == nil:
			f.offer(repair, "Stop the pod that is in the way, "+pod.Name+".", s.kubectl("delete", "pod", pod.Name))
		case deployment == "":
			f.saw("Pod %s belongs to %s %s, which would replace it. Stop it there, or keep it on node %s.", pod.Name, owner.Kind, owner.Name, stays.Spec.NodeName)
		case deployment != member.DeploymentOf(stays):
			f.offer(option, "Stop the Deployment that is in the way, "+deployment+".", s.kubectl("scale", "deployment", deployment, "--replicas=0"))
		case owner.UID != metav1.GetControllerOf(stays).UID:
			f.saw("Deployment %s is in a rolling update, which stops the old pod only once the new pod is Ready.", deployment)
			f.offer(repair, "Give the Deployment the strategy Recreate, which stops the old pod first. Change it in Git or Helm too.",
				s.kubectl("patch", "deployment", deployment, "--type=merge", "-p", cluster.RecreatePatch))
		default:
			f.offer(option, "The Deployment's replicas are on several nodes, and the claim is for one. Keep one replica.",
				s.kubectl("scale", "deployment", deployment, "--replicas=1"))
		}
	}
}
