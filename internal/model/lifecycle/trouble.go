package lifecycle

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// CannotStop says why a pod on node would never be confirmed as stopped. It is empty if it would. node may be nil.
func CannotStop(pod *corev1.Pod, node *corev1.Node) string {
	if pod == nil || node == nil || PodEnded(pod) || NodeReady(node) {
		return ""
	}
	if OutOfService(node) {
		return "" // Kubernetes ends the pod in kubelet's place
	}
	return fmt.Sprintf("node %s is not Ready, so nothing can confirm that pod %s has stopped; bring the node back, "+
		"or once it is switched off, give it the taint %s=nodeshutdown:NoExecute", node.Name, pod.Name, corev1.TaintNodeOutOfService)
}

// CannotStart says what keeps pod from becoming Ready. It is empty for a pod that is only starting, or is nil.
func CannotStart(pod *corev1.Pod, now time.Time) string {
	switch {
	case pod == nil:
		return ""
	case pod.DeletionTimestamp != nil && PodEnded(pod) && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0 && now.After(pod.DeletionTimestamp.Time):
		return fmt.Sprintf("the earlier pod of that name has ended, and its kubelet has not confirmed the deletion, "+
			"as when another of its volumes hangs in the unmount; remove it with kubectl delete pod %s -n %s --force", pod.Name, pod.Namespace)
	case pod.DeletionTimestamp != nil:
		return ""
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return "it cannot be scheduled: " + condition.Message
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		stuck, last := container.State.Waiting, container.LastTerminationState.Terminated
		switch {
		case container.Ready:
		case last != nil:
			return fmt.Sprintf("container %s keeps ending, last with exit code %d", container.Name, last.ExitCode)
		case stuck != nil && stuck.Reason != "ContainerCreating" && stuck.Reason != "PodInitializing":
			return fmt.Sprintf("container %s is in %s", container.Name, stuck.Reason)
		}
	}
	return ""
}
