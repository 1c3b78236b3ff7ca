package swap

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
)

func (r *run) stop(ctx context.Context) error {
	if !r.status.Switching {
		if err := r.each(ctx, r.checkIntact); err != nil {
			return err
		}
	}
	if r.status.Stopped == nil && !r.status.Switching {
		// The source is asked last, since a turn can be long in coming, and also while the swap waits for one.
		wait := r.beforeStop(ctx)
		if step.Refused(wait) {
			return wait
		}
		if prepared, err := r.source.StillPrepared(ctx, r); err != nil {
			return err
		} else if !prepared {
			return r.prepareAgain()
		}
		if wait != nil {
			return wait
		}
	}
	if err := r.stopMembers(ctx); err != nil {
		return err
	}
	traits, next := r.source.Traits(), v1alpha1.StepSwitch
	if traits.MadeAfterStop {
		if err := r.awaitUnstage(ctx); err != nil {
			return err
		}
	}
	if traits.Copies {
		next = v1alpha1.StepCopy
	}
	r.status.SetGeneration = r.workload.Version().Generation
	return r.goTo(next)
}

// beforeStop returns nil once it is the swap's turn, and all checks have passed again.
func (r *run) beforeStop(ctx context.Context) error {
	pods, err := r.workload.Pods(ctx)
	if err != nil {
		return err
	}
	// A member that is down already comes first: stopping it costs nothing.
	name, serving := client.ObjectKeyFromObject(r.swap), len(sift.Only(pods, lifecycle.PodReady))
	if serving > 0 && !r.turns.take(name, serving, time.Now()) {
		r.status.Deadline = nil
		return step.Waiting("its turn, since other swaps have stopped as many members as the controller's --max-stopped allows").
			Until(func(context.Context) bool { return r.turns.due(name, time.Now()) })
	}
	if serving > 0 {
		if err := r.stagger(ctx); err != nil {
			return err
		}
	}
	if r.status.Deadline == nil {
		r.status.Deadline = deadlineIn(r.swap.Spec.Deadline)
	}
	if err := r.each(ctx, r.noteTracked); err != nil {
		return err
	}
	if r.workload.DeletesClaimsAtStop() {
		if err := r.each(ctx, r.checkDeletable); err != nil {
			return err
		}
	}
	if serving > 0 && r.swap.Labels[v1alpha1.RolloutLabel] != "" {
		if err := survey.AwaitOthers(ctx, r.Client, r.swap, sift.First(pods, lifecycle.PodReady)); err != nil {
			return err
		}
	}
	if err := plan.CheckAgain(ctx, r.Client, r.swap); err != nil {
		return err
	}
	return r.source.AwaitStop(ctx)
}

// stagger waits in place, since a swap that returned would give up its turn. The checks that follow read anew.
func (r *run) stagger(ctx context.Context) error {
	wait := r.turns.stagger(time.Now())
	if wait == 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		r.Client.forget()
		return nil
	}
}

// stopMembers returns nil once nothing can write to the members' volumes.
func (r *run) stopMembers(ctx context.Context) error {
	if err := r.workload.Stop(ctx, r); err != nil {
		return err
	}
	if r.source.Traits().KeepsMounted && r.status.HasPods {
		return r.each(ctx, r.checkOnlyMoverHas)
	}
	return r.each(ctx, r.checkReleased)
}

// AwaitPod waits until pod has gone or passes test, and says if its node keeps that from happening.
func (r *run) AwaitPod(ctx context.Context, pod *corev1.Pod, format string, test func(*corev1.Pod) bool) error {
	r.status.Unmounted = nil
	node, err := lookup.Find[corev1.Node](ctx, r.Cache.Trimmed, "", pod.Spec.NodeName)
	if err != nil {
		return err
	}
	wait := step.Waiting(format, pod.Name)
	if why := lifecycle.CannotStop(pod, node); why != "" {
		wait.Message += "; " + why
	}
	return wait.Until(r.watchedPod(ctx, pod.Name, func(now *corev1.Pod) bool { return now == nil || now.UID != pod.UID || test(now) }))
}
