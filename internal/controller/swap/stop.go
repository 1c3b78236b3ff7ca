package swap

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
)

func (r *run) stop(ctx context.Context) error {
	if !r.status.Switching {
		if err := r.each(ctx, r.checkIntact); err != nil {
			return err
		}
	}
	if r.status.Stopped == nil && !r.status.Switching {
		if err := r.beforeStop(ctx); err != nil {
			return err
		}
	}
	if err := r.stopMembers(ctx); err != nil {
		return err
	}
	next, err := r.source.afterStop(ctx)
	if err != nil {
		return err
	}
	r.status.SetGeneration = r.set.Generation
	return r.goTo(next)
}

// beforeStop returns nil once it is the swap's turn, and all checks have passed again.
func (r *run) beforeStop(ctx context.Context) error {
	pods, err := r.memberPods(ctx)
	if err != nil {
		return err
	}
	// A member that is down already comes first: stopping it costs nothing.
	name, serving := client.ObjectKeyFromObject(r.swap), len(sift.Only(pods, lifecycle.PodReady))
	if serving > 0 && !r.turns.take(name, serving, time.Now()) {
		r.status.Deadline = nil
		return plan.Waiting("its turn, since other swaps have stopped as many members as the controller's --max-stopped allows").
			Until(func(context.Context) bool { return r.turns.due(name, time.Now()) })
	}
	if r.status.Deadline == nil {
		r.status.Deadline = deadlineIn(r.swap.Spec.Deadline)
	}
	if err := r.each(ctx, r.noteTracked); err != nil {
		return err
	}
	if err := plan.CheckAgain(ctx, r.Client, r.swap); err != nil {
		return err
	}
	return r.source.awaitStop(ctx)
}

// stopMembers returns nil once nothing can write to the members' volumes. A finalizer keeps each
// stopped pod in place: the set cannot replace a pod that still exists, so the member stays down.
func (r *run) stopMembers(ctx context.Context) error {
	pods, err := r.memberPods(ctx)
	if err != nil {
		return err
	}
	var running []*corev1.Pod
	for i, pod := range pods {
		switch m := &r.status.Members[i]; {
		case pod == nil:
			m.PodUID = ""
		case pod.DeletionTimestamp != nil && !pinned(pod):
			return r.awaitPod(ctx, pod, "pod %s, which was terminating already, to go", func(*corev1.Pod) bool { return false })
		default:
			r.exposeIf(r.status.Switching && pod.UID != m.PodUID)
			m.PodUID = pod.UID
			if pod.DeletionTimestamp == nil {
				running = append(running, pod)
			}
		}
	}
	if err := r.tellToStop(ctx, running); err != nil {
		return err
	}
	for _, pod := range pods {
		if pod != nil && !down(pod) {
			return r.awaitPod(ctx, pod, "pod %s to stop", down)
		}
	}
	return r.each(ctx, r.checkReleased)
}

// awaitPod waits until pod has gone or passes test, and says if its node keeps that from happening.
func (r *run) awaitPod(ctx context.Context, pod *corev1.Pod, format string, test func(*corev1.Pod) bool) error {
	r.status.Unmounted = nil
	node, err := lookup.Find[corev1.Node](ctx, r.Cache, "", pod.Spec.NodeName)
	if err != nil {
		return err
	}
	wait := plan.Waiting(format, pod.Name)
	if why := lifecycle.CannotStop(pod, node); why != "" {
		wait.Message += "; " + why
	}
	return wait.Until(r.watchedPod(ctx, pod.Name, func(now *corev1.Pod) bool { return now == nil || now.UID != pod.UID || test(now) }))
}

func (r *run) tellToStop(ctx context.Context, pods []*corev1.Pod) error {
	if len(pods) == 0 {
		return nil
	}
	if r.status.Stopped == nil {
		// While nobody is down, a budget that has tightened since Check may be waited out.
		err := plan.CheckEviction(ctx, r.Client, r.swap, pods)
		if refused, ok := errors.AsType[*plan.RefusedError](err); ok {
			return plan.Waiting("the eviction to be allowed: %s", refused.Message)
		} else if err != nil {
			return err
		}
		r.status.Stopped = new(metav1.NowMicro())
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	for _, pod := range pods {
		if err := r.holdPod(ctx, pod); err != nil {
			return err
		}
	}
	for _, pod := range pods {
		var err error
		if r.swap.Spec.Stop == v1alpha1.Delete {
			err = deletePod(ctx, r.Client, pod)
		} else {
			err = plan.Evict(ctx, r.Client, pod)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// memberPods has nil for a member with no pod.
func (r *run) memberPods(ctx context.Context) ([]*corev1.Pod, error) {
	pods := make([]*corev1.Pod, len(r.status.Members))
	for i, m := range r.status.Members {
		pod, err := lookup.Find[corev1.Pod](ctx, r.Client, r.swap.Namespace, m.Name)
		if err == nil && pod != nil && pod.UID != m.PodUID {
			err = plan.CheckOwner(pod, r.swap.Spec.StatefulSet, r.set)
		}
		if err != nil {
			return nil, err
		}
		pods[i] = pod
	}
	return pods, nil
}

func pinned(pod *corev1.Pod) bool {
	return controllerutil.ContainsFinalizer(pod, v1alpha1.SwapFinalizer)
}

// down needs kubelet's word. A force delete alone gives grace period 0, and stops nothing.
func down(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && (pod.Spec.NodeName == "" || (lifecycle.PodEnded(pod) && ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0))
}

// stillStopped tells whether no member can have run since Stop. It refuses if another pod has come to use a claim.
func (r *run) stillStopped(ctx context.Context) (bool, error) {
	pods, err := lookup.Pods(ctx, r.Client, r.swap.Namespace)
	if err != nil {
		return false, err
	}
	for _, claim := range r.status.Claims {
		if err := plan.CheckUsers(pods, claim); err != nil {
			return false, err
		}
	}
	for _, m := range r.status.Members {
		pod := lifecycle.PodNamed(pods, m.Name)
		if m.PodUID == "" && (pod != nil || (r.set != nil && r.set.Generation != r.status.SetGeneration)) {
			return false, nil // it has a pod now, or may have had one meanwhile
		}
		if m.PodUID != "" && (pod == nil || pod.UID != m.PodUID || !down(pod)) {
			return false, nil
		}
	}
	return true, nil
}

// freePods lets the set replace the stopped pods.
func (r *run) freePods(ctx context.Context) error {
	for _, m := range r.status.Members {
		pod, err := lookup.Find[corev1.Pod](ctx, r.Client, r.swap.Namespace, m.Name)
		if pod != nil && pod.UID == m.PodUID {
			err = freePod(ctx, r.Client, pod)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
