// Package lifecycle reads the state of pods, nodes and volumes. It does no I/O.
package lifecycle

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// PodReady tells whether pod exists, is Ready and is not on its way out.
func PodReady(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// PodEnded tells whether pod is in a phase from which it never runs again.
func PodEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// NodeReady tells whether node is Ready. One that is not may still be running its pods.
func NodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// OutOfService tells whether node has the taint that says that it is off.
func OutOfService(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

// PodNamed returns nil if none of pods has the name.
func PodNamed(pods []corev1.Pod, name string) *corev1.Pod {
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == name }); i >= 0 {
		return &pods[i]
	}
	return nil
}
