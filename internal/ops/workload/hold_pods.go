package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// podHold keeps members down whose owner gives each pod's successor the same name.
type podHold struct {
	c     client.Client
	swap  *v1alpha1.VolumeSwap
	owner Workload
}

func (w *podHold) DeletesClaimsAtStop() bool { return false }

// CheckReplacement has nothing to refuse: the held pod keeps the member off a claim that has got another volume.
func (w *podHold) CheckReplacement(_ context.Context, _, _ *corev1.PersistentVolumeClaim) error {
	return nil
}

// edited tells whether the workload has changed since its members stopped.
func (w *podHold) edited() bool { return w.owner.Version().Generation != w.swap.Status.SetGeneration }

func (w *podHold) Strangers(pods []corev1.Pod, claim v1alpha1.SwapClaim) []corev1.Pod {
	return sift.Only(pods, func(pod corev1.Pod) bool {
		return pod.Name != claim.Member && !IsMover(w.swap, &pod) && member.Mounts(&pod.Spec, claim.Name)
	})
}

// memberPods has nil for a member with no pod.
func (w *podHold) memberPods(ctx context.Context) ([]*corev1.Pod, error) {
	pods := make([]*corev1.Pod, len(w.swap.Status.Members))
	for i, m := range w.swap.Status.Members {
		pod, err := lookup.Find[corev1.Pod](ctx, w.c, w.swap.Namespace, m.Name)
		if err == nil && pod != nil && pod.UID != m.PodUID {
			err = w.owner.CheckOwner(pod)
		}
		if err != nil {
			return nil, err
		}
		pods[i] = pod
	}
	return pods, nil
}

func (w *podHold) Pods(ctx context.Context) ([]*corev1.Pod, error) {
	pods, err := w.memberPods(ctx)
	return sift.Only(pods, func(pod *corev1.Pod) bool { return pod != nil }), err
}

// Stop keeps each stopped pod in place with a finalizer: its owner cannot replace a pod that still exists, so the member stays down.
func (w *podHold) Stop(ctx context.Context, r Run) error {
	pods, err := w.memberPods(ctx)
	if err != nil {
		return err
	}
	var running []*corev1.Pod
	for i, pod := range pods {
		switch m := &w.swap.Status.Members[i]; {
		case pod == nil:
			m.PodUID = ""
		case awaitsClaims(w.swap, m.Name, pod) && !Held(pod):
			m.PodUID, pods[i] = "", nil
		case pod.DeletionTimestamp != nil && !Held(pod):
			return r.AwaitPod(ctx, pod, "pod %s, which was terminating already, to go", func(*corev1.Pod) bool { return false })
		default:
			r.ExposeIf(w.swap.Status.Switching && pod.UID != m.PodUID)
			m.PodUID = pod.UID
			if pod.DeletionTimestamp == nil {
				running = append(running, pod)
			}
		}
	}
	if err := tellToStop(ctx, w.c, r, w.swap, running); err != nil {
		return err
	}
	return awaitDown(ctx, r, pods)
}

func (w *podHold) StillStopped(ctx context.Context) (bool, error) {
	pods, err := lookup.Pods(ctx, w.c, w.swap.Namespace)
	if err != nil {
		return false, err
	}
	for _, claim := range w.swap.Status.Claims {
		if err := CheckUsers(w.owner, pods, claim); err != nil {
			return false, err
		}
	}
	for _, m := range w.swap.Status.Members {
		pod := lifecycle.PodNamed(pods, m.Name)
		if m.PodUID == "" && awaitsClaims(w.swap, m.Name, pod) {
			continue
		}
		if m.PodUID == "" && (pod != nil || (!w.owner.Gone() && w.edited())) {
			return false, nil // it has a pod now, or may have had one meanwhile
		}
		if m.PodUID != "" && (pod == nil || pod.UID != m.PodUID || !ended(pod)) {
			return false, nil
		}
	}
	return true, nil
}

func (w *podHold) MayHaveRun(ctx context.Context) (bool, error) {
	pods, err := w.memberPods(ctx)
	edited := w.owner.Gone() || w.edited()
	for i, pod := range pods {
		held := w.swap.Status.Members[i].PodUID
		if (pod != nil && pod.UID != held) || (pod == nil && (held != "" || edited)) {
			return true, nil
		}
	}
	return false, err
}

func (w *podHold) Release(ctx context.Context) error {
	for _, m := range w.swap.Status.Members {
		pod, err := lookup.Find[corev1.Pod](ctx, w.c, w.swap.Namespace, m.Name)
		if pod != nil && pod.UID == m.PodUID {
			err = Free(ctx, w.c, pod)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *podHold) Unready(ctx context.Context) (string, *corev1.Pod, error) {
	for _, m := range sift.Only(w.swap.Status.Members, w.owner.Present) {
		pod, err := lookup.Find[corev1.Pod](ctx, w.c, w.swap.Namespace, m.Name)
		if err != nil || !lifecycle.PodReady(pod) {
			return m.Name, pod, err
		}
	}
	return "", nil, nil
}
