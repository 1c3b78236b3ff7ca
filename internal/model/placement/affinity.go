package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A domain is the nodes that have one value of a topology key.
type domain struct{ key, value string }

func domainOf(node *corev1.Node, key string) (domain, bool) {
	value, labelled := node.Labels[key]
	return domain{key, value}, labelled
}

func affinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return nil
	}
	return pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

func antiAffinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

func leavesNamespace(term corev1.PodAffinityTerm, namespace string) bool {
	return term.NamespaceSelector != nil || slices.ContainsFunc(term.Namespaces, func(name string) bool { return name != namespace })
}

// selectorOf matches nothing if it is absent or does not parse.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// withKeys adds to selector a requirement for each of keys that owner has as a label, as matchLabelKeys asks.
func withKeys(selector labels.Selector, owner *corev1.Pod, op selection.Operator, keys []string) labels.Selector {
	for _, key := range keys {
		value, has := owner.Labels[key]
		if requirement, err := labels.NewRequirement(key, op, []string{value}); has && err == nil {
			selector = selector.Add(*requirement)
		}
	}
	return selector
}

// selects tests whether owner's term is about a pod.
func (c Cluster) selects(owner *corev1.Pod, term corev1.PodAffinityTerm) func(*corev1.Pod) bool {
	selector := withKeys(selectorOf(term.LabelSelector), owner, selection.In, term.MatchLabelKeys)
	selector = withKeys(selector, owner, selection.NotIn, term.MismatchLabelKeys)
	named, chosen := term.Namespaces, selectorOf(term.NamespaceSelector)
	if len(named) == 0 && term.NamespaceSelector == nil {
		named = []string{owner.Namespace}
	}
	return func(pod *corev1.Pod) bool {
		namespace, known := c.Namespaces[pod.Namespace]
		inScope := slices.Contains(named, pod.Namespace) || chosen.Empty() || (known && chosen.Matches(namespace))
		return inScope && selector.Matches(labels.Set(pod.Labels))
	}
}

// checkAntiAffinity counts both the pod's own terms and those of its neighbours.
func (n neighbours) checkAntiAffinity() check {
	barred := map[domain]string{}
	var keys []string
	bar := func(node *corev1.Node, key, why string) {
		if d, labelled := domainOf(node, key); labelled && barred[d] == "" {
			barred[d] = why
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	for _, term := range antiAffinityTerms(n.pod) {
		selects := n.cluster.selects(n.pod, term)
		for other, node := range n.all {
			if selects(other) {
				bar(node, term.TopologyKey, "the pod's anti-affinity keeps it away from "+n.describe(other))
			}
		}
	}
	for other, node := range n.all {
		for _, term := range antiAffinityTerms(other) {
			if n.cluster.selects(other, term)(n.pod) {
				bar(node, term.TopologyKey, "the anti-affinity of "+n.describe(other)+" keeps the pod away")
			}
		}
	}
	return func(node *corev1.Node) string {
		for _, key := range keys {
			if d, labelled := domainOf(node, key); labelled && barred[d] != "" {
				return barred[d]
			}
		}
		return ""
	}
}

// describe does not name a pod of another namespace, since the reason is shown to the users of this one.
func (n neighbours) describe(other *corev1.Pod) string {
	if other.Namespace != n.pod.Namespace {
		return "a pod of another namespace"
	}
	return "pod " + other.Name
}

// checkAffinity wants, in the node's domain of each term, a neighbour that matches all the terms.
func (n neighbours) checkAffinity() check {
	terms := affinityTerms(n.pod)
	var tests []func(*corev1.Pod) bool
	for _, term := range terms {
		if n.cluster.Sight != AllPods && leavesNamespace(term, n.pod.Namespace) {
			return func(*corev1.Node) string { return "" } // the wanted pod may be one that was not read
		}
		tests = append(tests, n.cluster.selects(n.pod, term))
	}
	matches := func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(tests, func(selects func(*corev1.Pod) bool) bool { return !selects(pod) })
	}
	wanted := map[domain]bool{}
	for other, node := range n.all {
		for _, term := range terms {
			if d, labelled := domainOf(node, term.TopologyKey); labelled && matches(other) {
				wanted[d] = true
			}
		}
	}
	// The first of several pods that want each other may go anywhere.
	first := len(wanted) == 0 && matches(n.pod)
	return func(node *corev1.Node) string {
		for _, term := range terms {
			if d, labelled := domainOf(node, term.TopologyKey); !labelled || (!first && !wanted[d]) {
				return fmt.Sprintf("the pod's affinity wants a pod that is not in the same %s", term.TopologyKey)
			}
		}
		return ""
	}
}
