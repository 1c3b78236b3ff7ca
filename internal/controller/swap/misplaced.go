package swap

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// replaceMisplaced deletes a pod that was sent to a node which cannot mount its new volume, and waits for its successor.
// A scheduler whose cache lags, as after a restart of the API server, goes by the old volume. Kubernetes leaves such a pod Pending for good.
func (r *run) replaceMisplaced(ctx context.Context, pod *corev1.Pod) error {
	if !awaitsMounts(pod) || metav1.GetControllerOf(pod) == nil {
		return nil
	}
	node, err := lookup.Find[corev1.Node](ctx, r.Cache.Trimmed, "", pod.Spec.NodeName)
	if node == nil {
		return err
	}
	return r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pv, err := step.Volume(ctx, r.Cache.Trimmed, planned.NewVolume)
		if pv == nil || placement.Reaches(pv)(node) || !member.Mounts(&pod.Spec, planned.Name) {
			return err
		}
		if err := r.workload.CheckOwner(pod); err != nil {
			return step.Waiting("a pod on a node that reaches PV %s; %v", pv.Name, err)
		}
		if err := workload.Restart(ctx, r.Client, v1alpha1.Delete, pod); err != nil {
			return err
		}
		return step.Waiting("a new pod in place of %s, which was sent to node %s, out of reach of PV %s", pod.Name, node.Name, pv.Name)
	})
}

// awaitsMounts tells whether pod has a node, and none of its containers has run.
func awaitsMounts(pod *corev1.Pod) bool {
	if pod == nil || pod.Spec.NodeName == "" || pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodPending {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return c.State.Waiting == nil || c.LastTerminationState.Terminated != nil
	})
}
