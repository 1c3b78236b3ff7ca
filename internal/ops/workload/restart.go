package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Restart stops pod, which its owner then replaces unless the pod is held. It refuses if a disruption budget is in the way.
func Restart(ctx context.Context, c client.Client, how v1alpha1.StopMethod, pod *corev1.Pod) error {
	if how == v1alpha1.Delete {
		return deletePod(ctx, c, pod)
	}
	return evict(ctx, c, pod)
}
