package placement

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// Pod is a pod that the scheduler has yet to place.
type Pod struct {
	*corev1.Pod
	// Home, if set, is the node on which a pod just like it runs now, and which it will replace.
	Home string
}

// NextPod is the pod that a member's set would create now. live is the member's present pod, or nil.
// The live pod shows what admission adds, so it is the model unless the set has moved on to another template.
func NextPod(m member.Member, live *corev1.Pod) Pod {
	revision := nextRevision(m)
	if live == nil || (revision != "" && live.Labels[appsv1.StatefulSetRevisionLabel] != revision) {
		return Pod{Pod: fromTemplate(m, revision)}
	}
	next := Pod{Pod: &corev1.Pod{ObjectMeta: live.ObjectMeta, Spec: live.Spec}}
	next.DeletionTimestamp, next.Spec.NodeName = nil, m.Set.PodTemplate.Spec.NodeName
	if !lifecycle.PodEnded(live) {
		next.Home = live.Spec.NodeName
	}
	return next
}

// nextRevision is the set's newest, but for a member below the partition of a rolling update.
func nextRevision(m member.Member) string {
	if m.Ordinal-m.Set.First < m.Set.Partition {
		return m.Set.CurrentRevision
	}
	return m.Set.UpdateRevision
}

// fromTemplate adds the labels that the set gives a pod, and the defaults that the API server gives pods but not templates.
func fromTemplate(m member.Member, revision string) *corev1.Pod {
	template := m.Set.PodTemplate.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: m.Set.Namespace,
		Name:      m.Name(),
		Labels: labels.Merge(template.Labels, labels.Set{
			appsv1.StatefulSetPodNameLabel:  m.Name(),
			appsv1.PodIndexLabel:            strconv.Itoa(int(m.Ordinal)),
			appsv1.StatefulSetRevisionLabel: revision,
		}),
	}}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requestLimits(&containers[i].Resources, nil)
			for j, port := range containers[i].Ports {
				if pod.Spec.HostNetwork && port.HostPort == 0 {
					containers[i].Ports[j].HostPort = port.ContainerPort
				}
			}
		}
	}
	if pod.Spec.Resources != nil {
		requestLimits(pod.Spec.Resources, resource.AggregateContainerRequests(pod, resource.PodResourcesOptions{}))
	}
	return pod
}

// requestLimits turns each limit into a request, unless there is a request for that resource here or in elsewhere.
func requestLimits(resources *corev1.ResourceRequirements, elsewhere corev1.ResourceList) {
	for name, limit := range resources.Limits {
		_, here := resources.Requests[name]
		_, there := elsewhere[name]
		if here || there {
			continue
		}
		if resources.Requests == nil {
			resources.Requests = corev1.ResourceList{}
		}
		resources.Requests[name] = limit
	}
}

// On returns the pod as it would be on node, to be counted as another pod's neighbour.
func (p Pod) On(node *corev1.Node) *corev1.Pod {
	placed := *p.Pod
	placed.Spec.NodeName = node.Name
	return &placed
}

// AsNeighbour keeps only what [Fit] reads of another pod, so that all the pods of a large cluster fit in memory.
func AsNeighbour(pod *corev1.Pod) *corev1.Pod {
	slim := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName, Priority: pod.Spec.Priority, Containers: []corev1.Container{{
			Ports:     hostPorts(pod),
			Resources: corev1.ResourceRequirements{Requests: requestsInForce(pod)},
		}}},
		Status: corev1.PodStatus{Phase: pod.Status.Phase},
	}
	if len(antiAffinityTerms(pod)) > 0 {
		slim.Spec.Affinity = pod.Spec.Affinity
	}
	return slim
}
