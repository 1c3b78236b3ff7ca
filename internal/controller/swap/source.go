package swap

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// source is the part of a swap that depends on what the new volumes hold. No step asks which kind it has.
type source interface {
	// prepare does all that can be done while the members run.
	prepare(context.Context) error
	// awaitStop returns nil once the members may be stopped.
	awaitStop(context.Context) error
	// afterStop names the step that follows Stop.
	afterStop(context.Context) (v1alpha1.Step, error)
	// memberRan is called during Switch, if a member has run since Stop.
	memberRan(context.Context) error
	// lockNew sets a claim's new volume to Retain, and makes it this swap's.
	lockNew(context.Context, *v1alpha1.SwapClaim, *corev1.PersistentVolume) error
	// checkNew is the last look at a claim's new volume before any claim is deleted.
	checkNew(context.Context, *v1alpha1.SwapClaim) error
	// finish hands over what the source has kept on the side. originals has, by claim, the PV that the claim was put back on.
	finish(ctx context.Context, originals map[string]string) error
	// given is true if the new volumes existed before the swap, which then never deletes them.
	given() bool
	// describe says what a claim's new volume holds, for its record.
	describe(*v1alpha1.SwapClaim) string
}

func sourceOf(r *run) source {
	switch from := r.swap.Spec.From; {
	case from.Volumes != nil:
		return givenVolumes{basic{r}}
	case from.Current:
		return currentData{basic{r}}
	case from.Empty:
		return basic{r}
	}
	return snapshotData{basic{r}}
}

// basic makes empty volumes before Stop. The other sources embed it, and replace what they do differently.
type basic struct{ *run }

func (s basic) prepare(ctx context.Context) error                 { return s.makeVolumes(ctx) }
func (basic) awaitStop(context.Context) error                     { return nil }
func (basic) afterStop(context.Context) (v1alpha1.Step, error)    { return v1alpha1.StepSwitch, nil }
func (basic) memberRan(context.Context) error                     { return nil }
func (basic) checkNew(context.Context, *v1alpha1.SwapClaim) error { return nil }
func (basic) finish(context.Context, map[string]string) error     { return nil }
func (basic) given() bool                                         { return false }
func (basic) describe(planned *v1alpha1.SwapClaim) string         { return snapshotOf(planned).Describe() }

func (s basic) lockNew(ctx context.Context, planned *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	return s.lockMade(ctx, planned, pv)
}

// snapshotData restores snapshots that exist already.
type snapshotData struct{ basic }

func (s snapshotData) prepare(ctx context.Context) error { return s.restoreVolumes(ctx) }

// snapshotOf is nil for a new volume that is made from no snapshot.
func snapshotOf(planned *v1alpha1.SwapClaim) *v1alpha1.Source {
	if planned.VolumeSnapshot == "" {
		return nil
	}
	return &v1alpha1.Source{VolumeSnapshot: planned.VolumeSnapshot}
}
