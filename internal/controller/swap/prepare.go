package swap

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// prepare does all that can be done while the pods run.
func (r *run) prepare(ctx context.Context) error {
	if err := r.each(ctx, r.lockVolumes); err != nil {
		return err
	}
	if err := r.each(ctx, r.checkIntact); err != nil {
		return err
	}
	from := r.swap.Spec.From
	var err error
	switch {
	case from.Current:
		err = r.rehearse(ctx)
	case from.Volumes == nil:
		err = r.makeVolumes(ctx)
	}
	if err == nil {
		err = r.tidy(ctx)
	}
	if err == nil {
		err = r.each(ctx, r.checkDeletable)
	}
	if err == nil {
		err = r.awaitSnapshotInterval(ctx)
	}
	if err != nil {
		return err
	}
	r.status.Deadline = deadlineIn(r.swap.Spec.Deadline)
	r.goTo(v1alpha1.StepStop)
	return nil
}

// rehearse copies running members once and throws the copy away. That proves the driver before
// anything stops, and makes the final snapshot incremental.
func (r *run) rehearse(ctx context.Context) error {
	if err := r.probe(ctx); err != nil || r.status.Rehearsed {
		return err
	}
	needed := slices.ContainsFunc(r.status.Claims, func(c v1alpha1.SwapClaim) bool { return c.VolumeSnapshot != "" })
	for _, m := range r.status.Members {
		pod, err := lookup.Find[corev1.Pod](ctx, r.Client, r.swap.Namespace, m.Name)
		if err != nil {
			return err
		}
		needed = needed || (pod != nil && pod.Status.Phase == corev1.PodRunning)
	}
	if needed {
		if err := r.copyVolumes(ctx); err != nil {
			return err
		}
		r.forgetCopies()
	}
	r.status.Rehearsed = true
	return r.save(ctx)
}

// copy takes the final snapshots of members that have stopped.
func (r *run) copy(ctx context.Context) error {
	if stopped, err := r.stillStopped(ctx); err != nil {
		return err
	} else if !stopped {
		r.forgetCopies()
		r.goTo(v1alpha1.StepStop)
		return nil
	}
	if err := r.each(ctx, r.checkIntact); err != nil {
		return err
	}
	if err := r.copyVolumes(ctx); err != nil {
		return err
	}
	r.goTo(v1alpha1.StepSwitch)
	return nil
}

func (r *run) copyVolumes(ctx context.Context) error {
	if err := r.each(ctx, r.snapshot); err != nil {
		return err
	}
	return r.makeVolumes(ctx)
}

// forgetCopies starts a move's copy over. Its snapshots stay until the swap ends.
func (r *run) forgetCopies() {
	for _, claim := range r.claims() {
		r.discard(claim)
		claim.VolumeSnapshot = ""
	}
	r.status.Unmounted = nil
	r.status.Round++
}
