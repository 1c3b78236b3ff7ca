package workload

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// Restart stops pod, which its owner then replaces. It refuses if a disruption budget is in the way.
// It waits while pod owns a claim that it mounts: the garbage collector would delete that claim, and the next pod would start empty.
func Restart(ctx context.Context, c client.Client, how v1alpha1.StopMethod, pod *corev1.Pod) error {
	isPod := func(owner metav1.OwnerReference) bool { return owner.UID == pod.UID }
	for _, name := range member.ClaimsNamedIn(&pod.Spec) {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, pod.Namespace, name)
		if err != nil {
			return err
		}
		if claim != nil && slices.ContainsFunc(claim.OwnerReferences, isPod) {
			return step.Waiting("pod %s to stop owning claim %s, which a restart would delete; remove the pod from the claim's ownerReferences",
				pod.Name, name)
		}
	}
	return stopPod(ctx, c, how, pod)
}

// stopPod refuses if a disruption budget is in the way.
func stopPod(ctx context.Context, c client.Client, how v1alpha1.StopMethod, pod *corev1.Pod) error {
	if how == v1alpha1.Delete {
		return deletePod(ctx, c, pod)
	}
	return evict(ctx, c, pod)
}
