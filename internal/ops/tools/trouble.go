package tools

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// Trouble is what keeps a pod from running.
type Trouble struct {
	Kind TroubleKind
	// Message is Kubernetes' own. It is empty for a pod that is only starting.
	Message string
}

// TroubleKind is the part of a pod's start that fails.
type TroubleKind int

// The kinds of trouble.
const (
	Starting TroubleKind = iota
	NoImage
	NoPlace
	NoMount
)

// Diagnose is for a pod that is Pending.
func (p Pods) Diagnose(ctx context.Context, pod *corev1.Pod) (Trouble, error) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return Trouble{NoPlace, condition.Message}, nil
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if stuck := container.State.Waiting; stuck != nil && stuck.Reason != "ContainerCreating" {
			return Trouble{NoImage, stuck.Reason + ": " + stuck.Message}, nil
		}
	}
	var warnings corev1.EventList
	err := p.Client.List(ctx, &warnings, client.InNamespace(pod.Namespace),
		client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning})
	slices.SortFunc(warnings.Items, func(a, b corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) })
	for _, event := range warnings.Items {
		if slices.Contains([]string{"FailedMount", "FailedMapVolume", "FailedAttachVolume"}, event.Reason) {
			return Trouble{NoMount, event.Message}, err
		}
	}
	return Trouble{}, err
}

// Wait is the wait for a pod that has this trouble.
func (t Trouble) Wait(pod *corev1.Pod) error {
	if t.Message == "" {
		return step.Waiting("pod %s to start", pod.Name)
	}
	return step.Waiting("pod %s to start, which last failed with: %s", pod.Name, t.Message)
}
