package swap

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// prepare does all that can be done while the pods run.
func (r *run) prepare(ctx context.Context) error {
	prepareSource := func(ctx context.Context) error { return r.source.Prepare(ctx, r) }
	for _, part := range []func(context.Context) error{
		r.forEach(r.lockVolumes), r.forEach(r.checkIntact), prepareSource, r.tidy, r.forEach(r.checkDeletable), r.source.AwaitStop,
	} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	r.status.Deadline = deadlineIn(r.swap.Spec.Deadline)
	return r.goTo(v1alpha1.StepStop)
}

func (r *run) AnyRunning(ctx context.Context) (bool, error) {
	pods, err := r.workload.Pods(ctx)
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }), err
}
