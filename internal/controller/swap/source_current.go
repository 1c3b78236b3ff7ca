package swap

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
)

// currentData gives the members their own data, through snapshots that are taken once they have stopped.
type currentData struct{ basic }

func (s currentData) prepare(ctx context.Context) error { return s.rehearse(ctx) }
func (currentData) describe(*v1alpha1.SwapClaim) string { return "with a copy of its data" }

func (s currentData) finish(ctx context.Context, originals map[string]string) error {
	return s.keepSnapshots(ctx, originals)
}

// awaitStop waits, while the members still run, until the driver will take the final snapshots.
func (s currentData) awaitStop(ctx context.Context) error {
	return s.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pv, driver, err := s.oldVolume(ctx, planned)
		if err != nil {
			return err
		}
		next, err := plan.NextSnapshot(ctx, s.Client, driver, pv)
		passed := func(context.Context) bool { return time.Now().After(next) }
		if err != nil || passed(ctx) {
			return err
		}
		return plan.Waiting("%s, since the driver takes one snapshot of claim %s in %s",
			next.UTC().Format(time.RFC3339), planned.Name, driver.SnapshotInterval).Until(passed)
	})
}

func (s currentData) afterStop(ctx context.Context) (v1alpha1.Step, error) {
	return v1alpha1.StepCopy, s.awaitUnstage(ctx)
}

// memberRan starts the copy over, since it lacks what the member has written. That is too late once a claim has gone.
func (s currentData) memberRan(ctx context.Context) error {
	err := s.each(ctx, s.checkIntact)
	if plan.Refused(err) {
		return plan.Refuse(reasons.Set, "a member was started while its claims were being switched, so its copy may be out of date; try again")
	}
	if err != nil {
		return err
	}
	s.forgetCopies()
	s.status.Switching = false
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
		return r.goTo(v1alpha1.StepStop)
	}
	if err := r.each(ctx, r.checkIntact); err != nil {
		return err
	}
	if err := r.copyVolumes(ctx); err != nil {
		return err
	}
	return r.goTo(v1alpha1.StepSwitch)
}

func (r *run) copyVolumes(ctx context.Context) error {
	if err := r.each(ctx, r.snapshot); err != nil {
		return err
	}
	return r.restoreVolumes(ctx)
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

// awaitUnstage gives a driver time to flush before the final snapshot. Kubelet ends a pod before it
// unstages the pod's volumes, and only a hold or an attachment shows when that is done.
func (r *run) awaitUnstage(ctx context.Context) error {
	for _, planned := range slices.DeleteFunc(r.claims(), func(c *v1alpha1.SwapClaim) bool { return c.Tracked }) {
		pv, driver, err := r.oldVolume(ctx, planned)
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
			return plan.Waiting("%s to pass, so that the driver can unstage PV %s", r.UnstageWait, pv.Name).Until(flushed)
		}
	}
	return nil
}

// oldVolume is a claim's old PV, with its driver's profile.
func (r *run) oldVolume(ctx context.Context, planned *v1alpha1.SwapClaim) (*corev1.PersistentVolume, profile.Profile, error) {
	pv, err := plan.NeedVolume(ctx, r.Client, &planned.OldVolume)
	if err != nil {
		return nil, profile.Profile{}, err
	}
	driver, err := lookup.Profile(ctx, r.Client, volumes.Identity(pv).Driver)
	return pv, driver, err
}
