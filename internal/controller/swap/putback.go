package swap

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// putBack gives the members their old volumes again, and deletes what the swap has made. It has no deadline.
func (r *run) putBack(ctx context.Context) error {
	failure := r.status.Failure
	terminating := r.namespace.DeletionTimestamp != nil
	failure.KeepNew = failure.KeepNew || terminating
	lost, err := r.lostVolumes(ctx)
	if err != nil {
		return err
	}
	podsLeft := r.Pods().RemoveAll(ctx)
	if podsLeft != nil && r.coldSenderIsLeaving(ctx) {
		return podsLeft
	}
	if (r.status.Switching || r.status.ClaimsHeld) && !terminating {
		if err := r.switchBack(ctx, lost); err != nil {
			return err
		}
	}
	outOfReach, err := r.copyOutlivesItsSource(ctx)
	if err != nil {
		return err
	}
	failure.KeepNew = r.newVolumeFacts(len(lost) > 0 || outOfReach).mustKeep()
	r.status.Switching, r.status.ClaimsHeld = false, false // so that a member that starts now is not stopped again
	if err := r.Save(ctx); err != nil {
		return err
	}
	if err := r.workload.Release(ctx); err != nil {
		return err
	}
	if err := r.each(ctx, r.releaseClaim); err != nil {
		return err
	}
	if err := r.each(ctx, r.dropReader); err != nil {
		return err
	}
	if err := r.each(ctx, r.releaseOld); err != nil {
		return err
	}
	if podsLeft != nil {
		return podsLeft
	}
	if err := r.each(ctx, r.releaseNew); err != nil {
		return err
	}
	originals := map[string]string{}
	for _, planned := range r.claims() {
		if len(lost) == 0 {
			originals[planned.Name] = planned.OldVolume.Name
		}
	}
	if err := r.source.Finish(ctx, originals); err != nil {
		return err
	}
	if err := r.tidy(ctx); err != nil {
		return err
	}
	r.end(metav1.ConditionFalse, failure.Reason, failure.Message)
	return nil
}

// lostVolumes has the claims whose old PV somebody has deleted. For those, all else that the swap has is kept.
// So it is for a member that has got a part of its first data, since its other claims must not be from another moment.
func (r *run) lostVolumes(ctx context.Context) (map[string]bool, error) {
	started, err := r.startedMembers(ctx)
	if err != nil {
		return nil, err
	}
	lost := map[string]bool{}
	return lost, r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pv, err := step.Volume(ctx, r.Client, &planned.OldVolume)
		gone := !planned.Seeded() && (pv == nil || pv.DeletionTimestamp != nil)
		if gone || (r.status.Switching && slices.Contains(started, planned.Member)) {
			lost[planned.Name] = true
		}
		return err
	})
}

func (r *run) newVolumeFacts(oldLost bool) newVolumeFacts {
	return newVolumeFacts{
		given: r.source.Traits().Given, exposed: r.status.Exposed, oldLost: oldLost,
		keptBefore: r.status.Failure.KeepNew, namespaceLeaving: r.namespace.DeletionTimestamp != nil,
	}
}

// wayBack has the volume that each claim is to get.
func (r *run) wayBack(ctx context.Context, lost map[string]bool) (side, error) {
	back := map[string]*v1alpha1.Volume{}
	err := r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		if planned.Seeded() {
			return nil
		}
		claim, claimErr := r.claim(ctx, planned.Name)
		pv, pvErr := step.Volume(ctx, r.Client, &planned.OldVolume)
		stillOnOld := r.intact(claim) && claim.DeletionTimestamp == nil && volumes.Bound(claim, pv)
		switch targetOf(lost[planned.Name], stillOnOld, r.status.Switching) {
		case oldVolume:
			back[planned.Name] = &planned.OldVolume
		case newVolume:
			back[planned.Name] = planned.NewVolume
		}
		return cmp.Or(claimErr, pvErr)
	})
	return func(c *v1alpha1.SwapClaim) *v1alpha1.Volume { return back[c.Name] }, err
}

func (r *run) switchBack(ctx context.Context, lost map[string]bool) error {
	oldSide, err := r.wayBack(ctx, lost)
	if err != nil {
		return err
	}
	// A pod that the swap was not holding down may have written to a new volume.
	ran, err := r.workload.MayHaveRun(ctx)
	if err != nil {
		return err
	}
	r.ExposeIf(ran)
	if err := r.Save(ctx); err != nil {
		return err
	}
	if r.status.Switching {
		if err := r.each(ctx, r.barAgain); err != nil {
			return err
		}
	}
	// The new volumes must not be what a recreated claim binds.
	err = r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pv, err := step.Volume(ctx, r.Client, planned.NewVolume)
		if oldSide(planned) == planned.NewVolume || (planned.Seeded() && lost[planned.Name]) || r.locked(pv) == nil || pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != "" {
			return err
		}
		return lookup.Patch(ctx, r.Client, pv, func() { retention.Point(pv, retention.Tombstone(pv, r.Namespace)) })
	})
	if err != nil {
		return err
	}
	inTheWay, err := r.inTheWay(ctx, oldSide)
	if err == nil && len(inTheWay) > 0 {
		err = r.stopFor(ctx, inTheWay)
	}
	if err == nil && r.status.ClaimsHeld {
		inTheWay, err = r.inTheWay(ctx, oldSide) // to stop the members is to delete their claims
	}
	if err != nil {
		return err
	}
	return r.point(ctx, oldSide, inTheWay)
}

// stopFor returns nil once claims may be replaced. A held claim comes back on the volume that it has, so its pods may go on running.
func (r *run) stopFor(ctx context.Context, claims []*corev1.PersistentVolumeClaim) error {
	replaced := func(claim *corev1.PersistentVolumeClaim) bool { return claim.UID != r.swap.Spec.Replaces[claim.Name] }
	if r.status.ClaimsHeld && !slices.ContainsFunc(claims, replaced) {
		return r.awaitLeavingPods(ctx)
	}
	if err := r.awaitStrangers(ctx, claims); err != nil {
		return err
	}
	return r.stopMembers(ctx)
}

// awaitStrangers returns nil once no pod but its member's can be writing to a new volume behind one of claims.
// Such a pod is never stopped, and whatever it wrote is kept.
func (r *run) awaitStrangers(ctx context.Context, claims []*corev1.PersistentVolumeClaim) error {
	pods, err := lookup.Pods(ctx, r.Client, r.swap.Namespace)
	if err != nil {
		return err
	}
	var wait error
	for _, claim := range claims {
		planned := r.status.Claim(claim.Name)
		for _, pod := range r.workload.Strangers(pods, *planned) {
			if pod.Spec.NodeName == "" || claim.Spec.VolumeName == planned.OldVolume.Name {
				continue
			}
			r.ExposeIf(true)
			if !lifecycle.PodEnded(&pod) {
				wait = step.Waiting("pod %s, which has begun to use claim %s, to be deleted", pod.Name, claim.Name)
			}
		}
	}
	if err := r.Save(ctx); err != nil {
		return err
	}
	return wait
}

// releaseOld leaves an old volume to its claim, or keeps it if it has lost that.
func (r *run) releaseOld(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	claim, err := r.claim(ctx, planned.Name)
	if err != nil {
		return err
	}
	return r.unlock(ctx, &planned.OldVolume, func(pv *corev1.PersistentVolume, note *retention.Note) {
		if !volumes.Bound(claim, pv) {
			note.AwaitsReady = planned.Member
			note.Keep(pv, r.Namespace, time.Now(), r.swap.Spec.KeepFor.Value())
			return
		}
		r.onProbation(note, 0)
		if note.For == "" && (r.workload.Gone() || r.namespace.DeletionTimestamp != nil || claim.DeletionTimestamp != nil) {
			note.For, note.From = r.swap.Spec.KeepFor, retention.FromSet // its claim may be about to go, or go later
		}
	})
}

func (r *run) releaseNew(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	r.discardProbe(planned)
	facts := r.newVolumeFacts(false) // a lost volume is in KeepNew by now
	if planned.Available {
		// It goes back as it was found. Once it has a part of the member's data, no other claim may get it.
		facts.given, facts.exposed = true, facts.exposed || r.status.Member(planned.Member).Copy.Written
	}
	if planned.NewVolume == nil || facts.fate(false) == deleted {
		r.discard(planned)
		return nil
	}
	pv, err := step.Volume(ctx, r.Client, planned.NewVolume)
	if pv == nil {
		return cmp.Or(err, r.deleteScratch(ctx, planned.Scratch))
	}
	if err := r.makeOnlyPV(ctx, pv); err != nil {
		return err
	}
	// The failure may have come between storing the volume's name and locking it.
	if !facts.given && pv.Annotations[v1alpha1.KeepAnnotation] == "" && planned.Scratch != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == planned.Scratch.UID {
		if err := r.LockMade(ctx, planned, pv); err != nil {
			return err
		}
	}
	if err := r.deleteScratch(ctx, planned.Scratch); err != nil {
		return err
	}
	used, err := r.inUse(ctx, pv)
	if err != nil {
		return err
	}
	return r.unlock(ctx, planned.NewVolume, func(pv *corev1.PersistentVolume, note *retention.Note) {
		switch facts.fate(used) {
		case staysBound:
			r.onProbation(note, 0)
		case keptAside:
			note.Claim.Namespace, note.Claim.Name, note.NamespaceUID = r.swap.Namespace, planned.Name, r.namespace.UID
			r.setAside(planned)(pv, note)
			if retention.CheckWhole(pv, note) != nil {
				r.warn("PV "+pv.Name+" has an UNFINISHED copy of claim "+planned.Name,
					", so it is kept from other claims. Never restore from it. To use it again, empty it, and create the PV anew.")
			}
		case givenBack:
			pv.Spec.ClaimRef = planned.NewVolumeRef
			// Its time may have run out during the swap, or be about to. Whoever wanted it gets another try.
			if deadline := r.swap.Spec.Deadline.Value(); note.Kept() && time.Until(note.Until.Time) < deadline {
				note.Renew(pv, time.Now(), max(deadline, note.Period()))
			}
		}
	})
}
