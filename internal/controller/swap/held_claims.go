package swap

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// This file has what the steps do about claims that Stop has deleted under the swap's finalizer.

// held tells whether the swap's finalizer keeps claim from going.
func (r *run) held(claim *corev1.PersistentVolumeClaim) bool {
	return r.status.ClaimsHeld && workload.Held(claim)
}

// letGo ends a claim that is being deleted. No pod is held in its place, so whoever creates the claim next lets the pods start.
// Kubernetes must therefore have seen the reservation first: until then it would give that claim an empty volume.
func (r *run) letGo(ctx context.Context, claim *corev1.PersistentVolumeClaim, want *v1alpha1.Volume) error {
	if err := r.awaitReserved(ctx, claim, want); err != nil {
		return err
	}
	// Kubernetes' own finalizer would wait for pods that have ended, and for those that go on running on the old volume.
	err := lookup.Patch(ctx, r.Client, claim, func() {
		controllerutil.RemoveFinalizer(claim, v1alpha1.SwapFinalizer)
		controllerutil.RemoveFinalizer(claim, pvc.Protection)
	})
	r.Client.forget()
	return client.IgnoreNotFound(err)
}

// awaitReserved returns nil once Kubernetes has seen that want is for the next claim of claim's name.
func (r *run) awaitReserved(ctx context.Context, claim *corev1.PersistentVolumeClaim, want *v1alpha1.Volume) error {
	pv, err := step.NeedVolume(ctx, r.Client, want)
	if err == nil && pv.Status.Phase != corev1.VolumeAvailable {
		return step.Waiting("PV %s to be reserved for claim %s", pv.Name, claim.Name)
	}
	return err
}

// endUnbound is for a claim that a GitOps tool has created with another PV's name, and that has just been deleted.
// It goes at once, so that the swap's own claim follows before the tool's next.
func (r *run) endUnbound(ctx context.Context, claim *corev1.PersistentVolumeClaim, want *v1alpha1.Volume) error {
	going, err := r.claim(ctx, claim.Name)
	if going == nil || going.UID != claim.UID || going.Status.Phase != corev1.ClaimPending {
		return err
	}
	return r.letGo(ctx, going, want)
}

// mayBeRunning tells whether Switch has let a held claim go, or has given a claim its first volume.
// The pods may then be writing to the new volumes, so the swap finishes if it can, even when it is cancelled or late.
func (r *run) mayBeRunning(ctx context.Context) (bool, error) {
	if r.status.Step != v1alpha1.StepSwitch || !r.status.Switching || r.namespace.DeletionTimestamp != nil {
		return false, nil
	}
	if started, err := r.startedMembers(ctx); len(started) > 0 || err != nil || !r.status.ClaimsHeld {
		return len(started) > 0, err
	}
	for _, planned := range r.claims() {
		claim, err := r.claim(ctx, planned.Name)
		if !r.began(claim) {
			return err == nil, err
		}
	}
	return false, nil
}

// killTime is how long after its grace period a pod may take to end.
const killTime = 10 * time.Second

// awaitLeavingPods keeps a pod's successor from starting while the pod still writes. One on a dead node is not waited for.
func (r *run) awaitLeavingPods(ctx context.Context) error {
	pods, err := r.workload.Pods(ctx)
	for _, pod := range pods {
		leaving := pod.DeletionTimestamp != nil && pod.Spec.NodeName != "" && !lifecycle.PodEnded(pod)
		if leaving && time.Since(pod.DeletionTimestamp.Time) < killTime {
			return step.Waiting("pod %s to stop", pod.Name)
		}
	}
	return err
}

// finishSwitch gives up only at the deadline: on an error, such as a claim that may not be created, or if no claim has its new volume yet.
func (r *run) finishSwitch(ctx context.Context, do func(context.Context) error) error {
	err := do(ctx)
	if err != nil && r.late() && !step.Refused(err) && !apierrors.IsConflict(err) {
		if ran, unknown := r.workload.MayHaveRun(ctx); !step.Waits(err) || (!ran && unknown == nil) {
			err = step.Refuse(reasons.Deadline, "the deadline of %s passed at step %s: %v", r.swap.Spec.Deadline, r.status.Step, err)
		}
	}
	r.ExposeIf(step.Refused(err))
	return err
}
