package swap

import (
	"context"
	"errors"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// copyInstead turns a move whose snapshot the driver has refused or misplaced into a copy, if the move may choose.
// Otherwise it returns cause, the result of a step.
func (r *run) copyInstead(ctx context.Context, cause error) error {
	refused, is := errors.AsType[*step.RefusedError](cause)
	if !is || !r.mayCopyInstead(refused.Reason) {
		return cause
	}
	if has, err := r.hasTools(ctx); err != nil {
		return err
	} else if !has {
		plan.SuggestTools(refused)
		return refused
	}
	// The members run during the copy. Should the controller stop here, the swap sees that they have, and tries its snapshots again.
	if err := r.workload.Release(ctx); err != nil {
		return err
	}
	r.StartOver()
	r.status.Method, r.status.MethodReason, r.status.Stopped = v1alpha1.ByCopy, plan.WhyNoSnapshot(refused), nil
	for i := range r.status.Members {
		r.status.Members[i].PodUID = ""
	}
	for _, planned := range r.claims() {
		planned.SnapshotClass, planned.FailingSince = "", nil
	}
	r.source = source.Of(r.Client, r.swap)
	return r.prepareAgain()
}

func (r *run) mayCopyInstead(reason string) bool {
	return r.status.Method == v1alpha1.BySnapshot && r.swap.Spec.From.Data().ChoosesMethod() && !r.status.ClaimsHeld &&
		(r.status.Step == v1alpha1.StepPrepare || r.status.Step == v1alpha1.StepCopy) &&
		(reason == reasons.Driver || reason == reasons.NoSnapshots) &&
		slices.ContainsFunc(r.status.Claims, func(c v1alpha1.SwapClaim) bool { return c.VolumeSnapshot != "" })
}

// planCopies follows copyInstead.
func (r *run) planCopies(ctx context.Context) error {
	if r.status.Method != v1alpha1.ByCopy || r.status.Members[len(r.status.Members)-1].Copy != nil {
		return nil
	}
	// A trial mount may have been what failed.
	if err := r.Pods().RemoveAll(ctx); err != nil {
		return err
	}
	if err := source.DropUncutSnapshots(ctx, r.Client, r.swap); err != nil {
		return err
	}
	warnings, err := plan.ByCopyAfterAll(ctx, r.Client, r.swap)
	r.status.Warnings = append(r.status.Warnings, warnings...)
	return err
}
