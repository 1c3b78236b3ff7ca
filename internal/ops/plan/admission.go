package plan

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// replacement is a claim that will be deleted, and what will be created in its place. old is nil if no claim is deleted.
type replacement struct{ old, new *corev1.PersistentVolumeClaim }

// replacementOf takes nil for a new volume that has not been made yet.
func replacementOf(swap *v1alpha1.VolumeSwap, planned v1alpha1.SwapClaim, pv *corev1.PersistentVolume) (replacement, error) {
	old, err := pvc.Original(planned)
	if err != nil {
		return replacement{}, err
	}
	if swap.Spec.Creates(planned.Name) {
		old = nil
	}
	claim, err := pvc.On(planned, pv, "")
	return replacement{old, claim}, err
}

func (s *planner) checkRecreation(ctx context.Context) error {
	var all []replacement
	for _, one := range s.claims {
		next, err := replacementOf(s.swap, one.Planned, one.Given)
		if err != nil {
			return err
		}
		all = append(all, next)
	}
	if err := cmp.Or(checkRecreation(ctx, s.c, s.swap, s.workload, all), s.checkSeedQuotas(ctx, all)); err != nil {
		return err
	}
	cold := slices.ContainsFunc(s.members, func(m *plannedMember) bool { return m.planned.Copy != nil && m.planned.Copy.Cold })
	if !s.workload.DeletesClaimsAtStop() || (!cold && !s.source.Traits().MadeAfterStop) {
		return nil
	}
	// After Stop there are three of each: the deleted claim, the reader of its volume, and the scratch claim of the new one.
	var atOnce []*corev1.PersistentVolumeClaim
	for _, one := range all {
		atOnce = append(atOnce, one.old, pvc.Reader(s.swap, "", one.old), one.new)
	}
	return checkQuotas(ctx, s.c, s.swap.Namespace, s.swap, atOnce)
}

// checkRecreation refuses if admission or a quota would keep a claim from being created again once it is deleted.
func checkRecreation(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, w workload.Workload, all []replacement) error {
	for _, one := range all {
		if one.old != nil {
			if err := w.CheckReplacement(ctx, one.old, one.new); err != nil {
				return err
			}
		}
		// By then the present claim is gone, and with it its name and its share of the quota.
		if err := c.Create(ctx, one.new.DeepCopy(), client.DryRunAll); !apierrors.IsAlreadyExists(err) && !step.OverQuota(err) && err != nil {
			return step.CreationError("claim "+one.new.Name+", once it is created again,", err)
		}
	}
	// The old claims need room too, should the swap be put back.
	var before, after []*corev1.PersistentVolumeClaim
	for _, one := range all {
		before, after = append(before, cmp.Or(one.old, one.new)), append(after, one.new)
	}
	return checkQuotas(ctx, c, swap.Namespace, swap, after, before)
}

// checkQuotas wants room for each of groups in turn, in the place of the claims that the swap replaces or has made.
func checkQuotas(ctx context.Context, c client.Reader, namespace string, swap *v1alpha1.VolumeSwap, groups ...[]*corev1.PersistentVolumeClaim) error {
	var quotas corev1.ResourceQuotaList
	if err := c.List(ctx, &quotas, client.InNamespace(namespace)); err != nil || len(quotas.Items) == 0 {
		return err
	}
	var claims corev1.PersistentVolumeClaimList
	if err := c.List(ctx, &claims, client.InNamespace(namespace)); err != nil {
		return err
	}
	others := sift.Only(lookup.Pointers(claims.Items), func(claim *corev1.PersistentVolumeClaim) bool {
		replaced := namespace == swap.Namespace && swap.Spec.HasClaim(claim.Name)
		return !replaced && (swap.UID == "" || claim.Labels[v1alpha1.SwapLabel] != string(swap.UID))
	})
	for _, quota := range lookup.Pointers(quotas.Items) {
		for _, wanted := range groups {
			if err := checkQuota(quota, others, wanted); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkScratch tries each scratch claim that is yet to be created.
func (s *planner) checkScratch(ctx context.Context) error {
	for _, m := range s.members {
		for _, one := range m.claims {
			if one.Class == nil {
				continue
			}
			scratch, err := pvc.Scratch(s.swap, one.Planned, pvc.ScratchName(s.swap, one.PVC.Name), m.node.Name)
			if err != nil {
				return err
			}
			if err := s.c.Create(ctx, scratch, client.DryRunAll); err != nil {
				return ScratchError(ctx, s.c, scratch, one.PVC.Name, err)
			}
		}
	}
	return nil
}

// ScratchError is [step.CreationError] for a scratch claim. It waits where a quota is full only because it still counts a deleted claim.
func ScratchError(ctx context.Context, c client.Reader, scratch *corev1.PersistentVolumeClaim, claim string, cause error) error {
	refusal := step.CreationError("a new volume for claim "+claim, cause)
	if !step.OverQuota(cause) {
		return refusal
	}
	var quotas corev1.ResourceQuotaList
	var claims corev1.PersistentVolumeClaimList
	if err := cmp.Or(c.List(ctx, &quotas, client.InNamespace(scratch.Namespace)), c.List(ctx, &claims, client.InNamespace(scratch.Namespace))); err != nil {
		return err
	}
	for _, quota := range lookup.Pointers(quotas.Items) {
		if scoped(quota) || checkQuota(quota, lookup.Pointers(claims.Items), []*corev1.PersistentVolumeClaim{scratch}) != nil {
			return refusal
		}
	}
	return step.Waiting("the quota to stop counting a deleted claim: %v", cause)
}

// CheckRecreation is the last check before the first claim is deleted, which cannot be taken back.
func CheckRecreation(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, w workload.Workload) error {
	var all []replacement
	for _, planned := range swap.Status.Claims {
		pv, err := step.NeedVolume(ctx, c, planned.NewVolume)
		if err != nil {
			return err
		}
		next, err := replacementOf(swap, planned, pv)
		if err != nil {
			return err
		}
		all = append(all, next)
	}
	return checkRecreation(ctx, c, swap, w, all)
}
