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
		if err := r.unmountNew(ctx); err != nil {
			return err
		}
		if err := r.each(ctx, r.checkReleased); err != nil {
			return err
		}
	}
	return r.goTo(v1alpha1.StepSwitch)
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
