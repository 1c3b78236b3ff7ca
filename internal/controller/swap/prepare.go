package swap

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// prepare does all that can be done while the pods run.
func (r *run) prepare(ctx context.Context) error {
	prepareSource := func(ctx context.Context) error { return r.source.Prepare(ctx, r) }
	for _, part := range []func(context.Context) error{
		r.forEach(r.lockVolumes), r.forEach(r.barClaim), r.forEach(r.checkIntact), r.awaitNodes, r.planCopies,
		prepareSource, r.tidy, r.forEach(r.checkDeletable), r.source.AwaitStop,
	} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	r.status.Deadline = deadlineIn(r.swap.Spec.Deadline)
	return r.goTo(v1alpha1.StepStop)
}

// WorthRehearsing is true if a pod runs, or if a move that has stopped could not turn into a copy.
func (r *run) WorthRehearsing(ctx context.Context) (bool, error) {
	if r.workload.DeletesClaimsAtStop() {
		return true, nil
	}
	pods, err := r.workload.Pods(ctx)
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }), err
}

func (r *run) Members(ctx context.Context) ([]workload.Member, error) {
	pods, err := lookup.Pods(ctx, r.Client, r.swap.Namespace)
	if err != nil {
		return nil, err
	}
	return r.workload.Members(ctx, pods)
}

// prepareAgain is for a swap that has no member stopped.
func (r *run) prepareAgain() error {
	r.status.Deadline = deadlineIn(r.prepareDeadline())
	if r.status.Step == v1alpha1.StepPrepare {
		return nil
	}
	return r.goTo(v1alpha1.StepPrepare)
}
