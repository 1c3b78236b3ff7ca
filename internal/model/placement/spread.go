package placement

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// bindingConstraints are the topology spread constraints that can keep pod from being scheduled.
func bindingConstraints(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	return sift.Only(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == corev1.DoNotSchedule
	})
}

func (n neighbours) checkSpread() check {
	constraints := bindingConstraints(n.pod)
	// A node takes part only if it has the keys of all the constraints.
	labelled := sift.Only(n.cluster.Nodes, func(node *corev1.Node) bool {
		return !slices.ContainsFunc(constraints, func(c corev1.TopologySpreadConstraint) bool {
			return !labels.Set(node.Labels).Has(c.TopologyKey)
		})
	})
	var tests []NodeTest
	for _, c := range constraints {
		tests = append(tests, n.withinSkew(c, sift.Only(labelled, counted(c, n.pod))))
	}
	return func(node *corev1.Node) string {
		for i, allows := range tests {
			if !allows(node) {
				return fmt.Sprintf("the pod's topology spread constraint on %s would not be met", constraints[i].TopologyKey)
			}
		}
		return ""
	}
}

func (n neighbours) withinSkew(c corev1.TopologySpreadConstraint, nodes []*corev1.Node) NodeTest {
	selector := withKeys(selectorOf(c.LabelSelector), n.pod, selection.In, c.MatchLabelKeys)
	// The scheduler counts no pod for an empty selector.
	counts := func(other *corev1.Pod) bool {
		return other.Namespace == n.pod.Namespace && other.DeletionTimestamp == nil &&
			!selector.Empty() && selector.Matches(labels.Set(other.Labels))
	}
	inDomain := map[string]int{}
	for _, node := range nodes {
		inDomain[node.Labels[c.TopologyKey]] += len(sift.Only(n.onNode[node.Name], counts))
	}
	most := int(c.MaxSkew)
	if len(inDomain) >= int(max(1, ptr.Deref(c.MinDomains, 1))) {
		most += slices.Min(slices.Collect(maps.Values(inDomain)))
	}
	if selector.Matches(labels.Set(n.pod.Labels)) {
		most--
	}
	return func(node *corev1.Node) bool {
		value, has := node.Labels[c.TopologyKey]
		return has && inDomain[value] <= most
	}
}

// counted tests whether a node's domain takes part. By default a drained node's does.
func counted(c corev1.TopologySpreadConstraint, pod *corev1.Pod) NodeTest {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	ignoresAffinity := ptr.Deref(c.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore
	ignoresTaints := ptr.Deref(c.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor
	return func(node *corev1.Node) bool {
		matches, _ := affinity.Match(node) // a term that does not parse matches nothing
		return (matches || ignoresAffinity) && (ignoresTaints || untolerated(node.Spec.Taints, pod.Spec.Tolerations) == "")
	}
}
