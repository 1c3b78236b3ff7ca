package swap

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// copy fills the new volumes from members that have stopped.
func (r *run) copy(ctx context.Context) error {
	if stopped, err := r.workload.StillStopped(ctx); err != nil {
		return err
	} else if !stopped {
		r.source.Spoil(r)
		return r.goTo(v1alpha1.StepStop)
	}
	if err := r.each(ctx, r.checkIntact); err != nil {
		return err
	}
	if err := r.source.Copy(ctx, r); err != nil {
		return err
	}
	if r.source.Traits().KeepsMounted {
		if err := r.dismissMovers(ctx); err != nil {
			return err
		}
	}
	return r.goTo(v1alpha1.StepSwitch)
}

// dismissMovers returns nil once the movers have gone, and no node has an old or a new volume.
// Kubelet confirms a pod's deletion up to a second after the unmount, so that is awaited only if nothing else shows the unmount.
func (r *run) dismissMovers(ctx context.Context) error {
	if err := r.each(ctx, r.noteNewTracked); err != nil {
		return err
	}
	untracked := slices.ContainsFunc(r.status.Claims, func(c v1alpha1.SwapClaim) bool { return !c.Tracked || !c.NewTracked })
	if err := r.Pods().RemoveAll(ctx); err != nil && (untracked || !step.Waits(err)) {
		return err
	}
	if err := r.each(ctx, r.checkNewReleased); err != nil {
		return err
	}
	if err := r.each(ctx, r.checkReleased); err != nil {
		return err
	}
	return r.Pods().RemoveUnmounted(ctx)
}

// noteNewTracked is noteTracked for the new volume, while a mover has it.
func (r *run) noteNewTracked(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := step.NeedVolume(ctx, r.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	return r.track(ctx, pv, &planned.NewTracked)
}

// StartOver gives up the copy. Its snapshots stay until the swap ends.
func (r *run) StartOver() {
	for _, claim := range r.claims() {
		r.discard(claim)
		claim.VolumeSnapshot = ""
	}
	r.status.Unmounted = nil
	r.status.Round++
}

// awaitUnstage gives a driver time to flush before the copy. Kubelet ends a pod before it
// unstages the pod's volumes, and only a hold or an attachment shows when that is done.
func (r *run) awaitUnstage(ctx context.Context) error {
	for _, planned := range slices.DeleteFunc(r.claims(), func(c *v1alpha1.SwapClaim) bool { return c.Tracked }) {
		pv, driver, err := step.OldVolume(ctx, r.Client, planned)
		if err != nil {
			return err
		}
		if driver.NeverStages {
			continue
		}
		if r.status.Unmounted == nil {
			r.status.Unmounted = new(metav1.NowMicro())
		}
		flushed := func(context.Context) bool { return time.Since(r.status.Unmounted.Time) >= r.UnstageWait }
		if !flushed(ctx) {
			return step.Waiting("%s to pass, so that the driver can unstage PV %s", r.UnstageWait, pv.Name).Until(flushed)
		}
	}
	return nil
}
