package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/sift"
)

// Spreads tests a node against the topology spread constraints that can keep pod from being scheduled.
// neighbours are the pods of its namespace that have not ended. matchLabelKeys is left out, which counts more of them.
func Spreads(pod *corev1.PodTemplateSpec, nodes []*corev1.Node, neighbours []*corev1.Pod) NodeTest {
	var tests []NodeTest
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			tests = append(tests, withinSkew(constraint, pod, nodes, neighbours))
		}
	}
	return func(node *corev1.Node) bool {
		return !slices.ContainsFunc(tests, func(allows NodeTest) bool { return !allows(node) })
	}
}

func withinSkew(c corev1.TopologySpreadConstraint, pod *corev1.PodTemplateSpec, nodes []*corev1.Node, neighbours []*corev1.Pod) NodeTest {
	selector, err := metav1.LabelSelectorAsSelector(c.LabelSelector)
	if err != nil {
		return func(*corev1.Node) bool { return false }
	}
	onNode := map[string]int32{}
	for _, other := range neighbours {
		if other.DeletionTimestamp == nil && selector.Matches(labels.Set(other.Labels)) {
			onNode[other.Spec.NodeName]++
		}
	}
	inDomain := map[string]int32{}
	for _, node := range sift.Only(nodes, counted(c, &pod.Spec)) {
		if domain, has := node.Labels[c.TopologyKey]; has {
			inDomain[domain] += onNode[node.Name]
		}
	}
	most := c.MaxSkew
	if len(inDomain) >= int(max(1, ptr.Deref(c.MinDomains, 1))) {
		most += slices.Min(slices.Collect(maps.Values(inDomain)))
	}
	if selector.Matches(labels.Set(pod.Labels)) {
		most--
	}
	return func(node *corev1.Node) bool {
		domain, has := node.Labels[c.TopologyKey]
		return has && inDomain[domain] <= most
	}
}

// counted tests whether a node's domain takes part. By default a drained node's does.
func counted(c corev1.TopologySpreadConstraint, pod *corev1.PodSpec) NodeTest {
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *pod})
	tolerates := runs(&corev1.PodSpec{Tolerations: pod.Tolerations}, func(*corev1.Taint) bool { return false })
	return func(node *corev1.Node) bool {
		matches, _ := affinity.Match(node) // a term that does not parse matches nothing
		return (matches || ptr.Deref(c.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore) &&
			(tolerates(node) || ptr.Deref(c.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor)
	}
}
