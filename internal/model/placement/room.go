package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// checkRoom counts the neighbours that the pod cannot preempt.
func (n neighbours) checkRoom(node *corev1.Node) string {
	preempts := ptr.Deref(n.pod.Spec.PreemptionPolicy, "") != corev1.PreemptNever && n.pod.Spec.Priority != nil
	staying := sift.Only(n.onNode[node.Name], func(other *corev1.Pod) bool {
		return !preempts || ptr.Deref(other.Spec.Priority, 0) >= *n.pod.Spec.Priority
	})
	return shortage(node, n.pod, staying)
}

// checkPreemption doubts a node that has room only once pods of lower priority have gone.
func (n neighbours) checkPreemption(node *corev1.Node) string {
	if why := shortage(node, n.pod, n.onNode[node.Name]); why != "" {
		return why + " unless the scheduler preempts pods of lower priority"
	}
	return ""
}

// shortage names what node lacks for pod beside tenants, or returns "".
func shortage(node *corev1.Node, pod *corev1.Pod, tenants []*corev1.Pod) string {
	if most, limited := node.Status.Allocatable[corev1.ResourcePods]; limited && int64(len(tenants)) >= most.Value() {
		return "the node has as many pods as it allows"
	}
	wanted := resource.PodRequests(pod, resource.PodResourcesOptions{})
	var taken []corev1.ResourceList
	for _, tenant := range tenants {
		taken = append(taken, requestsInForce(tenant))
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		left := node.Status.Allocatable[name].DeepCopy()
		for _, requests := range taken {
			left.Sub(requests[name])
		}
		if amount := wanted[name]; !amount.IsZero() && left.Cmp(amount) < 0 {
			return fmt.Sprintf("the node has too little free %s", name)
		}
	}
	return ""
}

// requestsInForce is what a pod takes of its node, also while it is being resized.
func requestsInForce(pod *corev1.Pod) corev1.ResourceList {
	return resource.PodRequests(pod, resource.PodResourcesOptions{UseStatusResources: true})
}

func (n neighbours) checkPorts(node *corev1.Node) string {
	for _, own := range hostPorts(n.pod) {
		for _, other := range n.onNode[node.Name] {
			if slices.ContainsFunc(hostPorts(other), func(taken corev1.ContainerPort) bool { return clash(own, taken) }) {
				return fmt.Sprintf("host port %d is taken", own.HostPort)
			}
		}
	}
	return ""
}

// hostPorts leaves out those of init containers that end before the pod runs.
func hostPorts(pod *corev1.Pod) []corev1.ContainerPort {
	sidecars := sift.Only(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
	})
	var ports []corev1.ContainerPort
	for _, container := range slices.Concat(sidecars, pod.Spec.Containers) {
		ports = append(ports, sift.Only(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort > 0 })...)
	}
	return ports
}

func clash(a, b corev1.ContainerPort) bool {
	const everywhere = "0.0.0.0"
	ipA, ipB := cmp.Or(a.HostIP, everywhere), cmp.Or(b.HostIP, everywhere)
	return a.HostPort == b.HostPort &&
		cmp.Or(a.Protocol, corev1.ProtocolTCP) == cmp.Or(b.Protocol, corev1.ProtocolTCP) &&
		(ipA == ipB || ipA == everywhere || ipB == everywhere)
}
