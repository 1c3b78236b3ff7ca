package placement

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/resource"
)

var volumeZone = regexp.MustCompile(`(?i)volume('s)? node affinity|no available volume zone`)

// BlamesVolume tells whether the scheduler's message, old or new, speaks of a node that cannot reach the pod's volume.
func BlamesVolume(message string) bool { return volumeZone.MatchString(message) }

// Requests is what a pod of spec asks of its node.
func Requests(spec *corev1.PodSpec) corev1.ResourceList {
	return resource.PodRequests(&corev1.Pod{Spec: *spec}, resource.PodResourcesOptions{})
}

// HasRoom tells whether node has what a pod of spec requests, beside its tenants.
func HasRoom(node *corev1.Node, spec *corev1.PodSpec, tenants []*corev1.PodSpec) bool {
	for name, wanted := range Requests(spec) {
		left := node.Status.Allocatable[name].DeepCopy()
		for _, tenant := range tenants {
			left.Sub(Requests(tenant)[name])
		}
		if left.Cmp(wanted) < 0 {
			return false
		}
	}
	return true
}

// Neighbour is a pod of the same namespace, and where it is or will be. Node is nil if that is open.
type Neighbour struct {
	Node   *corev1.Node
	Labels labels.Set
}

// Repelled tells whether its required anti-affinity keeps a pod of spec, in namespace, off node.
// Most pods have none, so it finds the neighbours only for one that has.
func Repelled(node *corev1.Node, spec *corev1.PodSpec, namespace string, findNeighbours func() []Neighbour) bool {
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return false
	}
	neighbours := findNeighbours()
	return slices.ContainsFunc(spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		domain, labelled := node.Labels[term.TopologyKey]
		if err != nil || !labelled || (len(term.Namespaces) > 0 && !slices.Contains(term.Namespaces, namespace)) {
			return false
		}
		return slices.ContainsFunc(neighbours, func(n Neighbour) bool {
			return n.Node != nil && n.Node.Labels[term.TopologyKey] == domain && selector.Matches(n.Labels)
		})
	})
}
