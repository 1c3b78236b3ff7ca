package swap

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// This file has what the steps do about the claims in spec.seeds, which have no volume.

// barClaim keeps a claim with no volume from getting an empty one, should its member be started during the swap.
// It creates the claim if the swap is to.
func (r *run) barClaim(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if !planned.Seeded() {
		return nil
	}
	claim, err := r.claim(ctx, planned.Name)
	switch {
	case err != nil:
		return err
	case claim == nil && r.swap.Spec.Creates(planned.Name):
		return r.createBarred(ctx, planned)
	case r.intact(claim):
		return r.bar(ctx, claim)
	}
	return nil
}

// bar leaves a claim that names a PV as it is, since Kubernetes gives that no other volume.
// It also leaves an earlier swap's bar, which this swap must not take back if it fails.
func (r *run) bar(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName != "" || pvc.BarredBy(claim) != "" {
		return nil
	}
	return lookup.Patch(ctx, r.Client, claim, func() { pvc.Bar(claim, r.swap.UID) })
}

func (r *run) createBarred(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := step.Volume(ctx, r.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	claim, err := pvc.Barred(r.swap, *planned, pv)
	if err != nil {
		return err
	}
	return step.CreationError("claim "+planned.Name, r.Client.Create(ctx, claim))
}

// began tells whether claim is the one that spec.replaces names, or else the one that the swap has created and barred.
func (r *run) began(claim *corev1.PersistentVolumeClaim) bool {
	if claim != nil && r.swap.Spec.Creates(claim.Name) {
		return pvc.BarredBy(claim) == r.swap.UID
	}
	return claim != nil && claim.UID == r.swap.Spec.Replaces[claim.Name]
}

// notIntact is the refusal for a claim that somebody else has changed. claim is nil if it has gone.
func notIntact(planned *v1alpha1.SwapClaim, claim *corev1.PersistentVolumeClaim) error {
	if planned.Seeded() && claim != nil && claim.DeletionTimestamp == nil {
		return step.Refuse(reasons.Mismatch, "something else has created or bound claim %s during the swap, so it is left alone, "+
			"and does NOT have the swap's data", planned.Name)
	}
	return step.Refuse(reasons.Claim, "claim %s was deleted during the swap", planned.Name)
}

// checkNamed refuses to delete a claim that spec.replaces does not name.
func (r *run) checkNamed(inTheWay []*corev1.PersistentVolumeClaim) error {
	for _, claim := range inTheWay {
		if r.swap.Spec.Creates(claim.Name) {
			return notIntact(r.status.Claim(claim.Name), claim)
		}
	}
	return nil
}

// startedMembers names the members of which a claim that had no volume has its new one. Nothing can take that back.
func (r *run) startedMembers(ctx context.Context) (members []string, err error) {
	err = r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		if !planned.Seeded() || planned.NewVolume == nil {
			return nil
		}
		claim, err := r.claim(ctx, planned.Name)
		if claim != nil && claim.Spec.VolumeName == planned.NewVolume.Name {
			members = append(members, planned.Member)
		}
		return err
	})
	return members, err
}

// barAgain is for PutBack, once Switch may have deleted a claim that had no volume. Its member must not start empty.
func (r *run) barAgain(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if !planned.Seeded() || r.swap.Spec.Creates(planned.Name) {
		return nil
	}
	claim, err := r.claim(ctx, planned.Name)
	switch {
	case err != nil:
		return err
	case claim == nil:
		return r.createBarred(ctx, planned)
	case claim.DeletionTimestamp != nil:
		if err := r.stopMembers(ctx); err != nil {
			return err
		}
		if err := r.freeFromPod(ctx, claim); err != nil {
			return err
		}
		return step.Waiting("claim %s to go", claim.Name)
	}
	return r.bar(ctx, claim)
}

// releaseClaim takes barClaim back, unless a pod would then start on an empty volume in place of the swap's data,
// or beside a part of it.
func (r *run) releaseClaim(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if !planned.Seeded() {
		return nil
	}
	claim, err := r.claim(ctx, planned.Name)
	if pvc.BarredBy(claim) != r.swap.UID || r.namespace.DeletionTimestamp != nil {
		return err
	}
	started, err := r.startedMembers(ctx)
	if err != nil {
		return err
	}
	wanted, err := r.isWanted(ctx, claim)
	switch {
	case err != nil:
		return err
	case wanted || !r.began(claim) || slices.Contains(started, planned.Member):
		next := "Restore it again, or see the choices with explain."
		if r.swap.Spec.CloneOf != nil {
			next = "To clone again, first scale the copy to zero, and then delete the claim."
		}
		r.warn("Claim "+claim.Name+" stays without a volume", ", so that no pod starts on an empty one. "+next)
		return nil
	case r.swap.Spec.Creates(claim.Name):
		return r.removeClaim(ctx, gate.DeleteClaim{Claim: claim})
	}
	return lookup.Patch(ctx, r.Client, claim, func() { pvc.Unbar(claim) })
}

// isWanted tells whether a pod names claim, or a workload is going to create one that does.
func (r *run) isWanted(ctx context.Context, claim *corev1.PersistentVolumeClaim) (bool, error) {
	all, err := lookup.Workloads(ctx, r.Client, claim.Namespace)
	if err != nil {
		return false, err
	}
	pods, err := lookup.Pods(ctx, r.Client, claim.Namespace)
	all.Pods = lookup.Pointers(pods)
	return all.Claim(claim.Namespace, claim.Name).InRange() || slices.ContainsFunc(member.Match(claim, all.Sets), member.Slot.InRange), err
}
