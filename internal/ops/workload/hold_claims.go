package workload

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// claimHold keeps a workload down by deleting its claims under a finalizer. The scheduler places no pod that names
// such a claim, kubelet mounts it for none, and nobody can create another claim of that name.
type claimHold struct {
	c    client.Client
	swap *v1alpha1.VolumeSwap
	// wanted is true if the workload asks for a pod. own tells whether a pod is the workload's to stop.
	wanted bool
	own    func(*corev1.Pod) bool
}

func (h *claimHold) claimNames() []string { return h.swap.Spec.ClaimNames() }

func (h *claimHold) Present(v1alpha1.SwapMember) bool                      { return h.wanted }
func (h *claimHold) ClaimOwner(*v1alpha1.SwapClaim) *metav1.OwnerReference { return nil }
func (h *claimHold) CheckComesBack([]corev1.Pod) error                     { return nil }
func (h *claimHold) DeletesClaimsAtStop() bool                             { return true }

func (h *claimHold) NewClaim(slot member.Slot) (*corev1.PersistentVolumeClaim, error) {
	return nil, noTemplate(slot)
}

// CheckOwner has nothing to refuse, since a pod of another owner is a stranger.
func (h *claimHold) CheckOwner(*corev1.Pod) error { return nil }

// users are the pods that name one of the claims and have not ended, oldest first.
func (h *claimHold) users(pods []corev1.Pod) []*corev1.Pod {
	users := member.Workloads{Pods: lookup.Pointers(pods)}.PodsMounting(h.swap.Namespace, h.claimNames()...)
	slices.SortStableFunc(users, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return users
}

func (h *claimHold) Strangers(pods []corev1.Pod, claim v1alpha1.SwapClaim) []corev1.Pod {
	strangers := sift.Only(h.users(pods), func(pod *corev1.Pod) bool { return !h.own(pod) && member.Mounts(&pod.Spec, claim.Name) })
	return sift.Map(strangers, func(pod *corev1.Pod) corev1.Pod { return *pod })
}

func (h *claimHold) Pods(ctx context.Context) ([]*corev1.Pod, error) {
	pods, err := lookup.Pods(ctx, h.c, h.swap.Namespace)
	return sift.Only(h.users(pods), h.own), err
}

// members describes the workload's one member.
func (h *claimHold) members(m member.Member, all []corev1.Pod) ([]Member, error) {
	if node := m.Set.PodTemplate.Spec.NodeName; node != "" && m.InRange() {
		return nil, step.Refuse(reasons.Set, "the pods of %s have nodeName %q, so the scheduler cannot hold them back; "+
			"use a nodeSelector in its place, or scale the workload to zero first", m.Name(), node)
	}
	pods := sift.Only(h.users(all), h.own)
	// The newest pod is the likeliest to be of the template that the next one will have.
	var newest *corev1.Pod
	if len(pods) > 0 {
		newest = pods[len(pods)-1]
	}
	slots := m.Slots()
	return []Member{{
		Name: m.Name(), Slots: slots, ClaimNames: sift.Map(slots, member.Slot.Claim),
		Pod: cmp.Or(h.writer(pods), newest), Pods: pods, Next: placement.NextPod(m, newest), Present: m.InRange(),
	}}, nil
}

// writer is the pod beside which the volumes can be mounted. A copy stays on its node for as long as one of the pods is there.
func (h *claimHold) writer(pods []*corev1.Pod) *corev1.Pod {
	placed := sift.Only(pods, scheduled)
	if running := sift.Only(placed, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }); len(running) > 0 {
		placed = running
	}
	besideMover := func(pod *corev1.Pod) bool {
		members := h.swap.Status.Members
		return len(members) > 0 && members[0].Copy != nil && members[0].Copy.SourceNode == pod.Spec.NodeName
	}
	return cmp.Or(sift.First(placed, besideMover), sift.First(placed, scheduled))
}

func scheduled(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }

// CheckReplacement refuses a volume that Kubernetes would pass over for a claim like the old one. No pod is held
// while the claim is created again, so a GitOps tool's claim would get an empty disk, and a pod would start on that.
func (h *claimHold) CheckReplacement(ctx context.Context, old, next *corev1.PersistentVolumeClaim) error {
	now, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, h.c, h.swap.Namespace, old.Name)
	var change string
	switch {
	case err != nil:
		return err
	case now != nil && outgrewVolume(now): // the same danger, should the swap be put back
		change = "be swapped before its expansion has finished"
	case next.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) < 0:
		change = "shrink"
	case ptr.Deref(next.Spec.VolumeAttributesClassName, "") != ptr.Deref(old.Spec.VolumeAttributesClassName, ""):
		change = "lose its VolumeAttributesClass"
	default:
		return nil
	}
	pods, err := h.Pods(ctx)
	if err != nil || (!h.wanted && len(pods) == 0) {
		return err
	}
	return step.Refuse(reasons.Claim, "claim %s can %s only while nothing runs on it, since a tool that created it again as it is now "+
		"would get an empty disk; scale what mounts it to zero replicas, and pause any autoscaler", old.Name, change)
}

// outgrewVolume is true while an expansion has not finished.
func outgrewVolume(claim *corev1.PersistentVolumeClaim) bool {
	has := claim.Status.Capacity.Storage()
	return !has.IsZero() && has.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0
}

// Stop asks the budgets about all pods before it deletes a claim, since that cannot be taken back.
// An eviction could be refused after that, so the pods are deleted.
func (h *claimHold) Stop(ctx context.Context, r Run) error {
	status := &h.swap.Status
	if !status.ClaimsHeld {
		pods, err := h.Pods(ctx)
		if err == nil {
			err = awaitBudgets(ctx, h.c, h.swap, sift.Only(pods, staying))
		}
		if err != nil {
			return err
		}
		status.ClaimsHeld, status.Stopped = true, cmp.Or(status.Stopped, new(metav1.NowMicro()))
	}
	if err := r.Save(ctx); err != nil {
		return err
	}
	if err := h.eachClaim(ctx, func(claim *corev1.PersistentVolumeClaim) error { return h.holdClaim(ctx, r, claim) }); err != nil {
		return err
	}
	return h.stopPods(ctx, r)
}

func staying(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }

// eachClaim passes over a claim that does not exist.
func (h *claimHold) eachClaim(ctx context.Context, do func(*corev1.PersistentVolumeClaim) error) error {
	for _, name := range h.claimNames() {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, h.c, h.swap.Namespace, name)
		if claim != nil {
			err = do(claim)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdClaim leaves a claim with no volume alone, since no pod can start on that.
func (h *claimHold) holdClaim(ctx context.Context, r Run, claim *corev1.PersistentVolumeClaim) error {
	if claim.DeletionTimestamp != nil || h.swap.Spec.IsSeed(claim.Name) {
		return nil
	}
	if err := lookup.Patch(ctx, h.c, claim, func() { controllerutil.AddFinalizer(claim, v1alpha1.SwapFinalizer) }); err != nil {
		return err
	}
	return r.DeleteClaim(ctx, claim)
}

// stopPods leaves alone the pods that wait for a node: they are the ones that start on the new volumes.
// It holds the others only until kubelet has reported their end, which a force delete would otherwise hide.
func (h *claimHold) stopPods(ctx context.Context, r Run) error {
	all, err := lookup.Pods(ctx, h.c, h.swap.Namespace)
	if err != nil {
		return err
	}
	placed := sift.Only(h.users(all), scheduled)
	if stranger := sift.First(placed, func(pod *corev1.Pod) bool { return !h.own(pod) }); stranger != nil {
		return step.Refuse(reasons.Claim, "pod %s began to use a claim of %s during the swap; try again once it has ended",
			stranger.Name, h.swap.Spec.Workload.Member())
	}
	for _, pod := range sift.Only(placed, staying) {
		if err := hold(ctx, h.c, h.swap, pod); client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := deletePod(ctx, h.c, pod); err != nil {
			return err
		}
	}
	// A pod has ended before kubelet has unmounted its volumes.
	unmounting := sift.First(lookup.Pointers(all), func(pod *corev1.Pod) bool {
		return !staying(pod) && !down(pod) && !IsMover(h.swap, pod) && member.Mounts(&pod.Spec, h.claimNames()...)
	})
	if pod := cmp.Or(sift.First(placed, scheduled), unmounting); pod != nil {
		return r.AwaitPod(ctx, pod, "pod %s to stop", down)
	}
	return h.freePods(ctx, all)
}

func (h *claimHold) freePods(ctx context.Context, pods []corev1.Pod) error {
	for _, pod := range lookup.Pointers(pods) {
		if pod.Labels[v1alpha1.SwapLabel] != string(h.swap.UID) {
			continue
		}
		if err := Free(ctx, h.c, pod); err != nil {
			return err
		}
	}
	return nil
}

// StillStopped is false for a pod that the scheduler was already binding when the claims were deleted.
func (h *claimHold) StillStopped(ctx context.Context) (bool, error) {
	pods, err := lookup.Pods(ctx, h.c, h.swap.Namespace)
	return !slices.ContainsFunc(h.users(pods), scheduled), err
}

// MayHaveRun is true if a claim has its new volume, since nothing then keeps the pods from starting.
func (h *claimHold) MayHaveRun(ctx context.Context) (ran bool, err error) {
	err = h.eachClaim(ctx, func(claim *corev1.PersistentVolumeClaim) error {
		volume := h.swap.Status.Claim(claim.Name).NewVolume
		ran = ran || (volume != nil && claim.Spec.VolumeName == volume.Name)
		return nil
	})
	return ran, err
}

// Release leaves the finalizer on a claim that is being deleted. No volume is reserved for that claim, so it would come back empty.
func (h *claimHold) Release(ctx context.Context) error {
	pods, err := lookup.Pods(ctx, h.c, h.swap.Namespace)
	if err == nil {
		err = h.freePods(ctx, pods)
	}
	if err != nil {
		return err
	}
	return h.eachClaim(ctx, func(claim *corev1.PersistentVolumeClaim) error {
		if claim.DeletionTimestamp != nil {
			return nil
		}
		return lookup.Patch(ctx, h.c, claim, func() { controllerutil.RemoveFinalizer(claim, v1alpha1.SwapFinalizer) })
	})
}

// Unready is content with one Ready pod of each owner, which proves the volumes. More may not fit beside a ReadWriteOnce volume.
func (h *claimHold) Unready(ctx context.Context) (string, *corev1.Pod, error) {
	pods, err := h.Pods(ctx)
	ready := sift.Map(sift.Only(pods, lifecycle.PodReady), ownerOf)
	pods = sift.Only(pods, func(pod *corev1.Pod) bool { return staying(pod) && !slices.Contains(ready, ownerOf(pod)) })
	switch {
	case err != nil || (len(pods) == 0 && (len(ready) > 0 || !h.wanted)):
		return "", nil, err
	case len(pods) == 0:
		return "of " + h.swap.Spec.Workload.Member(), nil, nil
	}
	pod := cmp.Or(sift.First(pods, scheduled), pods[0])
	return pod.Name, pod, nil
}

// ownerOf is the same for the pods of one workload, also those of two ReplicaSets of one Deployment.
func ownerOf(pod *corev1.Pod) string {
	return cmp.Or(member.DeploymentOf(pod), string(ptr.Deref(metav1.GetControllerOf(pod), metav1.OwnerReference{}).UID))
}
