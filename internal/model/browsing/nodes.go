package browsing

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// Home is where a member runs, or may run.
type Home struct {
	Node         string               `json:"node,omitempty"`
	NodeSelector map[string]string    `json:"nodeSelector,omitempty"`
	Affinity     *corev1.NodeSelector `json:"affinity,omitempty"`
}

// HomeOf is that of a member with this pod.
func HomeOf(pod *corev1.Pod) Home {
	home := Home{Node: pod.Spec.NodeName, NodeSelector: pod.Spec.NodeSelector}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		home.Affinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return home
}

// Place is the question of where a browse's pod can have its volumes.
type Place struct {
	// Pod is the browse's.
	Pod  *corev1.Pod
	Home Home
	// Drivers are the CSI drivers that the node must run.
	Drivers []string
	// Needs must all pass. Likes count, first to last, where some node passes them.
	Needs, Likes []placement.NodeTest
}

// Best returns the nodes that suit the pod best, with the member's own first. The member's selector is only liked,
// because a kept volume may be in a zone or on a node that the member has left.
func (p Place) Best(nodes []*corev1.Node, registered []*storagev1.CSINode) []*corev1.Node {
	csiNodes := sift.ByName(registered)
	needs := append([]placement.NodeTest{lifecycle.NodeReady, selects(p.Pod.Spec.NodeSelector, p.Pod.Spec.Affinity), p.tolerates}, p.Needs...)
	for _, driver := range p.Drivers {
		needs = append(needs, func(node *corev1.Node) bool { return placement.Registration(csiNodes[node.Name], driver) != nil })
	}
	best := slices.Clone(nodes)
	for _, test := range needs {
		best = sift.Only(best, test)
	}
	asMember := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: p.Home.Affinity}}
	uncordoned := func(node *corev1.Node) bool { return !node.Spec.Unschedulable }
	for _, test := range slices.Concat(p.Likes, []placement.NodeTest{selects(p.Home.NodeSelector, asMember), uncordoned}) {
		if liked := sift.Only(best, test); len(liked) > 0 {
			best = liked
		}
	}
	rank := func(node *corev1.Node) string {
		if node.Name == p.Home.Node {
			return ""
		}
		return node.Name
	}
	slices.SortFunc(best, func(a, b *corev1.Node) int { return cmp.Compare(rank(a), rank(b)) })
	return best
}

func selects(selector map[string]string, affinity *corev1.Affinity) placement.NodeTest {
	required := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: corev1.PodSpec{NodeSelector: selector, Affinity: affinity}})
	return func(node *corev1.Node) bool {
		matches, _ := required.Match(node) // a term that cannot be read matches nothing
		return matches
	}
}

func (p Place) tolerates(node *corev1.Node) bool {
	keepsOff := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, untolerated := schedulinghelpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, p.Pod.Spec.Tolerations, keepsOff, true)
	return !untolerated
}
