package swap

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// side picks the volume that a claim is to have: the new one, or the old one when putting back.
// It is nil for a claim that is to be left alone.
type side func(*v1alpha1.SwapClaim) *v1alpha1.Volume

func newSide(c *v1alpha1.SwapClaim) *v1alpha1.Volume { return c.NewVolume }

func (r *run) switchOver(ctx context.Context) error {
	if err := r.each(ctx, r.lockVolumes); err != nil {
		return err
	}
	if err := r.Pods().RemoveAll(ctx); err != nil { // one may have kept a new node until now
		return err
	}
	if err := r.each(ctx, r.dropReader); err != nil {
		return err
	}
	if err := r.each(ctx, func(ctx context.Context, c *v1alpha1.SwapClaim) error { return r.deleteScratch(ctx, c.Scratch) }); err != nil {
		return err
	}
	if !r.status.Switching {
		if err := r.each(ctx, r.checkDeletable); err != nil {
			return err
		}
		if err := r.each(ctx, func(ctx context.Context, c *v1alpha1.SwapClaim) error { return r.source.CheckNew(ctx, r, c) }); err != nil {
			return err
		}
		if err := plan.CheckRecreation(ctx, r.Client, r.swap, r.workload); err != nil {
			return err
		}
		r.status.Switching = true
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	inTheWay, err := r.inTheWay(ctx, newSide)
	if err != nil {
		return err
	}
	if err := r.checkNamed(inTheWay); err != nil {
		return err
	}
	if len(sift.Only(inTheWay, r.intact)) == len(r.swap.Spec.Replaces) {
		// No claim has gone yet, and a PV that somebody has deleted lasts only as long as its claim.
		err := r.each(ctx, func(ctx context.Context, c *v1alpha1.SwapClaim) error {
			if c.Seeded() {
				return nil
			}
			_, err := step.NeedVolume(ctx, r.Client, &c.OldVolume)
			return err
		})
		if err != nil {
			return err
		}
	}
	if len(inTheWay) > 0 {
		if stopped, err := r.workload.StillStopped(ctx); err != nil {
			return err
		} else if !stopped {
			return r.backToStop(ctx)
		}
	}
	if err := r.point(ctx, newSide, inTheWay); err != nil {
		return err
	}
	return r.goTo(v1alpha1.StepStart)
}

// backToStop is for a member whose pod has appeared. A copy lacks what that pod has written, so it starts over.
// That is too late once a claim has been deleted.
func (r *run) backToStop(ctx context.Context) error {
	if r.source.Traits().Copies {
		err := r.each(ctx, r.checkIntact)
		if step.Refused(err) || r.status.ClaimsHeld {
			return step.Refuse(reasons.Set, "a member was started while its claims were being switched, so its copy may be out of date; try again")
		} else if err != nil {
			return err
		}
		r.source.Spoil(r)
		r.status.Switching = false
	}
	r.ExposeIf(r.status.Switching)
	return r.goTo(v1alpha1.StepStop)
}

// inTheWay lists the claims that have to go before the wanted volumes can have their names.
func (r *run) inTheWay(ctx context.Context, want side) (claims []*corev1.PersistentVolumeClaim, err error) {
	err = r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		claim, err := r.claim(ctx, planned.Name)
		if claim == nil || want(planned) == nil {
			return err
		}
		// A claim that somebody has just created again can take the volume as it is.
		settled := claim.Spec.VolumeName != "" || claim.UID == r.swap.Spec.Replaces[claim.Name]
		if claim.DeletionTimestamp != nil || (settled && claim.Spec.VolumeName != want(planned).Name) {
			claims = append(claims, claim)
		}
		return err
	})
	return claims, err
}

// point returns nil once each claim's name is bound to its wanted volume. The members of the claims
// that are in the way must have stopped. All volumes are reserved before any claim goes, so a claim
// that the set or a GitOps tool creates meanwhile binds the right one; and all claims go before any
// comes back, so a pod never starts on a mixture.
func (r *run) point(ctx context.Context, want side, inTheWay []*corev1.PersistentVolumeClaim) error {
	if err := r.each(ctx, func(ctx context.Context, c *v1alpha1.SwapClaim) error { return r.reserve(ctx, c, want(c)) }); err != nil {
		return err
	}
	for _, claim := range inTheWay {
		if err := r.clearAway(ctx, claim, want(r.status.Claim(claim.Name))); err != nil {
			return err
		}
	}
	if len(inTheWay) > 0 {
		if left, err := r.inTheWay(ctx, want); err != nil {
			return err
		} else if len(left) > 0 {
			return r.awaitGone(left[0])
		}
	}
	return r.each(ctx, func(ctx context.Context, c *v1alpha1.SwapClaim) error { return r.bind(ctx, c, want(c)) })
}

// reserve points the volume at the claim's name, unless it is that claim's already.
func (r *run) reserve(ctx context.Context, planned *v1alpha1.SwapClaim, want *v1alpha1.Volume) error {
	if want == nil {
		return nil
	}
	pv, err := step.NeedVolume(ctx, r.Client, want)
	if err != nil {
		return err
	}
	claim, err := r.claim(ctx, planned.Name)
	if err != nil {
		return err
	}
	if ref := pv.Spec.ClaimRef; ref != nil && claim != nil && ref.UID == claim.UID && claim.DeletionTimestamp == nil && (claim.Spec.VolumeName == "" || claim.Spec.VolumeName == pv.Name) {
		return nil
	}
	if ref := pv.Spec.ClaimRef; ref != nil && (ref.Namespace != r.swap.Namespace || ref.Name != planned.Name) && !pointsAtReader(pv, planned) {
		if used, err := r.inUse(ctx, pv); used || err != nil {
			return cmp.Or(err, step.Refuse(reasons.Source, "PV %q was given to claim %s/%s during the swap", pv.Name, ref.Namespace, ref.Name))
		}
	}
	holder := v1alpha1.Claim{Namespace: r.swap.Namespace, Name: planned.Name}
	if planned.Seeded() && r.intact(claim) && claim.Spec.VolumeName == pv.Name {
		holder.UID = claim.UID // Kubernetes binds a Lost claim again only to a PV that has its UID
	}
	return lookup.Patch(ctx, r.Client, pv, func() { retention.Point(pv, holder) })
}

// DeleteClaim deletes a claim, once that cannot harm its volume.
func (r *run) DeleteClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.Client, "", claim.Spec.VolumeName)
	if err != nil {
		return err
	}
	request := gate.DeleteClaim{Claim: claim}
	if volumes.Bound(claim, pv) {
		if err := r.protect(ctx, pv, claim); err != nil {
			return err
		}
		request.PV = pv
	}
	return r.removeClaim(ctx, request)
}

// clearAway makes a claim that is in the way of want go.
func (r *run) clearAway(ctx context.Context, claim *corev1.PersistentVolumeClaim, want *v1alpha1.Volume) error {
	if r.swap.Spec.IsSeed(claim.Name) && claim.DeletionTimestamp == nil { // no finalizer holds it, and it may have no pod
		if err := r.awaitReserved(ctx, claim, want); err != nil {
			return err
		}
	}
	if err := r.DeleteClaim(ctx, claim); err != nil {
		return err
	}
	if r.status.ClaimsHeld && claim.DeletionTimestamp != nil {
		return r.letGo(ctx, claim, want)
	}
	if r.status.ClaimsHeld && claim.Status.Phase == corev1.ClaimPending {
		return r.endUnbound(ctx, claim, want)
	}
	return r.freeFromPod(ctx, claim)
}

// freeFromPod lets a deleted claim go. The stopped pod keeps Kubernetes from taking its finalizer off.
// With no such pod, that finalizer is what guards against one that has just appeared.
func (r *run) freeFromPod(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	planned := r.status.Claim(claim.Name)
	going, err := r.claim(ctx, claim.Name)
	if going == nil || going.UID != claim.UID || r.status.Member(planned.Member).PodUID == "" {
		return err
	}
	return client.IgnoreNotFound(lookup.Patch(ctx, r.Client, going, func() { controllerutil.RemoveFinalizer(going, pvc.Protection) }))
}

// removeClaim deletes a claim, or waits until the gate allows that.
func (r *run) removeClaim(ctx context.Context, request gate.DeleteClaim) error {
	if request.Claim.DeletionTimestamp != nil {
		return nil
	}
	refusal, err := destroy.Claim(ctx, r.Client, request)
	if refusal != nil {
		return step.Waiting("claim %s to be safe to delete: %s", request.Claim.Name, refusal.Message)
	}
	return err
}

// awaitGone polls while the claims are held, since the next look may have a finalizer to take off.
func (r *run) awaitGone(claim *corev1.PersistentVolumeClaim) error {
	wait := step.Waiting("claim %s to go", claim.Name)
	if r.status.ClaimsHeld {
		return wait
	}
	return wait.Until(r.claimGone(claim))
}

func (r *run) claimGone(claim *corev1.PersistentVolumeClaim) func(context.Context) bool {
	return r.cachedClaim(claim.Namespace, claim.Name, func(now *corev1.PersistentVolumeClaim) bool { return now == nil || now.UID != claim.UID })
}

// protect makes sure that deleting claim destroys nothing, even if its volume is neither the old nor the new one.
func (r *run) protect(ctx context.Context, pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) error {
	note, err := retention.Begin(pv)
	if err != nil {
		return step.Refuse(reasons.Claim, "%v", err)
	}
	if r.locked(pv) == nil {
		note.For, note.From, note.ReplacedBy, note.NamespaceUID = r.swap.Spec.KeepFor, retention.FromSwap, r.swap.Name, r.namespace.UID
		note.Claim = v1alpha1.ClaimFor(claim)
	}
	return lookup.Patch(ctx, r.Client, pv, func() { note.Write(pv) })
}

// bind creates the claim, or takes one that somebody else has just created, and waits for Kubernetes to bind it.
func (r *run) bind(ctx context.Context, planned *v1alpha1.SwapClaim, want *v1alpha1.Volume) error {
	if want == nil {
		return nil
	}
	pv, err := step.NeedVolume(ctx, r.Client, want)
	if err != nil {
		return err
	}
	claim, err := r.claim(ctx, planned.Name)
	switch {
	case err != nil:
		return err
	case claim == nil:
		if claim, err = pvc.On(*planned, pv, r.status.Member(planned.Member).Node); err == nil {
			if r.status.ClaimsHeld {
				claim.OwnerReferences = nil // an owner that has gone would get the claim deleted before it is bound, again and again
			}
			err = client.IgnoreAlreadyExists(r.Client.Create(ctx, claim))
		}
	case claim.DeletionTimestamp != nil:
	case claim.Spec.VolumeName == "":
		err = lookup.Patch(ctx, r.Client, claim, func() {
			pvc.Unbar(claim)
			claim.Spec.VolumeName = pv.Name
		})
	case volumes.Bound(claim, pv) && claim.Status.Phase == corev1.ClaimBound && pv.Status.Phase == corev1.VolumeBound:
		return r.finishClaim(ctx, planned, claim, pv)
	case claim.Spec.VolumeName == pv.Name && claim.Status.Phase != corev1.ClaimBound:
		// If Kubernetes met the claim before the reservation, only a change spares it the wait for a resync.
		err = lookup.Patch(ctx, r.Client, claim, func() {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, pvc.NudgeAnnotation, time.Now().UTC().Format(time.RFC3339))
		})
	}
	if err != nil {
		return err
	}
	// The first nudge comes soon, since the member is down.
	nudge := time.Now().Add(min(r.Poll, 2*quickGlance))
	if claim.Annotations[pvc.NudgeAnnotation] != "" {
		nudge = nudge.Add(10 * r.Poll)
	}
	return step.Waiting("claim %s to be bound to PV %s", planned.Name, pv.Name).Until(r.cachedClaim(r.swap.Namespace, planned.Name, func(now *corev1.PersistentVolumeClaim) bool {
		return time.Now().After(nudge) || (now != nil && now.Spec.VolumeName == pv.Name && now.Status.Phase == corev1.ClaimBound)
	}))
}

// finishClaim gives a claim that was created again what it lacks, also if somebody else created it.
func (r *run) finishClaim(ctx context.Context, planned *v1alpha1.SwapClaim, claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	model, err := pvc.On(*planned, pv, r.status.Member(planned.Member).Node)
	if err != nil {
		return err
	}
	return lookup.Patch(ctx, r.Client, claim, func() {
		delete(claim.Annotations, pvc.NudgeAnnotation)
		if claim.UID == r.swap.Spec.Replaces[claim.Name] {
			return
		}
		delete(claim.Annotations, volume.AnnSelectedNode) // the scheduler may have chosen a node that does not have the volume
		claim.Labels, claim.Annotations = labels.Merge(model.Labels, claim.Labels), labels.Merge(model.Annotations, claim.Annotations)
		if r.status.ClaimsHeld && len(claim.OwnerReferences) == 0 {
			claim.OwnerReferences = model.OwnerReferences
		}
		if owner := r.workload.ClaimOwner(planned); owner != nil && metav1.GetControllerOf(claim) == nil {
			claim.OwnerReferences = append(claim.OwnerReferences, *owner)
		}
	})
}
