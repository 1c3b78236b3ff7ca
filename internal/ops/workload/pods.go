package workload

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// deletePod deletes pod and no successor of its name.
func deletePod(ctx context.Context, c client.Writer, pod *corev1.Pod) error {
	return client.IgnoreNotFound(c.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}))
}

// hold keeps the workload from replacing pod. The label lets the controller find the pod should the swap be removed by force.
func hold(ctx context.Context, c client.Writer, swap *v1alpha1.VolumeSwap, pod *corev1.Pod) error {
	return lookup.Patch(ctx, c, pod, func() {
		controllerutil.AddFinalizer(pod, v1alpha1.SwapFinalizer)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.SwapLabel, string(swap.UID))
	})
}

// Free lets a held pod go.
func Free(ctx context.Context, c client.Writer, pod *corev1.Pod) error {
	return client.IgnoreNotFound(lookup.Patch(ctx, c, pod, func() {
		controllerutil.RemoveFinalizer(pod, v1alpha1.SwapFinalizer)
		delete(pod.Labels, v1alpha1.SwapLabel)
	}))
}

// Held tells whether a swap keeps a pod or a claim from going.
func Held[T client.Object](object T) bool {
	return controllerutil.ContainsFinalizer(object, v1alpha1.SwapFinalizer)
}

// IsMover tells whether swap has created pod.
func IsMover(swap *v1alpha1.VolumeSwap, pod *corev1.Pod) bool {
	return swap.UID != "" && pod.Labels[v1alpha1.MoverLabel] == string(swap.UID)
}

// ended needs kubelet's word. A force delete alone gives grace period 0, and stops nothing.
func ended(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && (pod.Spec.NodeName == "" || lifecycle.PodEnded(pod))
}

// down also needs kubelet to have confirmed the deletion, which it does once the pod's volumes are unmounted.
func down(pod *corev1.Pod) bool {
	return ended(pod) && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0
}

// awaitDown returns nil once pods are down. If the swap sees the unmount for itself, they only need to have ended.
func awaitDown(ctx context.Context, r Run, pods []*corev1.Pod) error {
	stopped := down
	if r.SeesUnmount(ctx) {
		stopped = ended
	}
	for _, pod := range pods {
		if pod != nil && !stopped(pod) {
			return r.AwaitPod(ctx, pod, "pod %s to stop", stopped)
		}
	}
	return nil
}

// awaitBudgets is for a swap that has nobody down yet, so that a budget which has tightened since Check may be waited out.
func awaitBudgets(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, pods []*corev1.Pod) error {
	return WaitOutBudget(CheckEviction(ctx, c, swap, pods))
}

// WaitOutBudget turns a disruption budget's refusal into a wait. A budget counts a pod some time after it is Ready.
func WaitOutBudget(err error) error {
	if refused, ok := errors.AsType[*step.RefusedError](err); ok && refused.Reason == reasons.Budget {
		return step.Waiting("the eviction to be allowed: %s", refused.Message)
	}
	return err
}

// tellToStop holds all pods before it stops the first.
func tellToStop(ctx context.Context, c client.Client, r Run, swap *v1alpha1.VolumeSwap, pods []*corev1.Pod) error {
	if len(pods) == 0 {
		return nil
	}
	if swap.Status.Stopped == nil {
		if err := awaitBudgets(ctx, c, swap, pods); err != nil {
			return err
		}
		swap.Status.Stopped = new(metav1.NowMicro())
	}
	if err := r.Save(ctx); err != nil {
		return err
	}
	for _, pod := range pods {
		if err := hold(ctx, c, swap, pod); err != nil {
			return err
		}
	}
	for _, pod := range pods {
		if err := stopPod(ctx, c, swap.Spec.Stop, pod); err != nil {
			return err
		}
	}
	return nil
}
