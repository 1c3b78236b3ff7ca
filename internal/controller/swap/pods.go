package swap

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// deletePod deletes pod and no successor of its name.
func deletePod(ctx context.Context, c client.Writer, pod *corev1.Pod) error {
	return client.IgnoreNotFound(c.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}))
}

// holdPod keeps the set from replacing pod. The label lets the controller find the pod should the swap be removed by force.
func (r *run) holdPod(ctx context.Context, pod *corev1.Pod) error {
	return lookup.Patch(ctx, r.Client, pod, func() {
		controllerutil.AddFinalizer(pod, v1alpha1.SwapFinalizer)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.SwapLabel, string(r.swap.UID))
	})
}

func freePod(ctx context.Context, c client.Writer, pod *corev1.Pod) error {
	return client.IgnoreNotFound(lookup.Patch(ctx, c, pod, func() {
		controllerutil.RemoveFinalizer(pod, v1alpha1.SwapFinalizer)
		delete(pod.Labels, v1alpha1.SwapLabel)
	}))
}
