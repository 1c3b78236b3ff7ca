package swap

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// locked returns pv's note if this swap has the PV, and else nil.
func (r *run) locked(pv *corev1.PersistentVolume) *retention.Note {
	if pv == nil {
		return nil
	}
	if note, _ := retention.Read(pv); note != nil && note.Swap != nil && note.Swap.UID == r.swap.UID {
		return note
	}
	return nil
}

// edit is a change to a PV and its note that is stored together with a lock or an unlock.
type edit func(*corev1.PersistentVolume, *retention.Note)

// lock sets pv to Retain and makes it this swap's.
func (r *run) lock(ctx context.Context, pv *corev1.PersistentVolume, change edit) error {
	note, err := retention.Begin(pv)
	if err != nil {
		return step.Refuse(reasons.Claim, "%v", err)
	}
	if ref := note.Swap; ref != nil && ref.UID != r.swap.UID {
		other, err := lookup.Find[v1alpha1.VolumeSwap](ctx, r.Client, ref.Namespace, ref.Name)
		if err != nil {
			return err
		}
		if other != nil && other.UID == ref.UID && other.Running() {
			return step.Refuse(reasons.Busy, "another swap is working on PV %q; wait for it", pv.Name)
		}
	}
	return lookup.Patch(ctx, r.Client, pv, func() {
		note.Swap = &retention.SwapRef{Namespace: r.swap.Namespace, Name: r.swap.Name, UID: r.swap.UID}
		change(pv, note)
		note.Write(pv)
	})
}

// unlock lets go of a PV that this swap has, after change. Keep then gives it its reclaim policy back, once it is bound.
func (r *run) unlock(ctx context.Context, named *v1alpha1.Volume, change edit) error {
	pv, err := step.Volume(ctx, r.Client, named)
	note := r.locked(pv)
	if note == nil {
		return err
	}
	return lookup.Patch(ctx, r.Client, pv, func() {
		note.Swap = nil
		change(pv, note)
		note.Write(pv)
	})
}

func asItIs(*corev1.PersistentVolume, *retention.Note) {}

// meantFor notes the claim that a volume has, or was made for.
func (r *run) meantFor(planned *v1alpha1.SwapClaim) edit {
	return func(_ *corev1.PersistentVolume, note *retention.Note) {
		note.Claim = v1alpha1.Claim{Namespace: r.swap.Namespace, Name: planned.Name, UID: r.swap.Spec.Replaces[planned.Name]}
		note.NamespaceUID = r.namespace.UID
	}
}

// setAside keeps a volume that this swap has taken from its claim, or never gave to it.
func (r *run) setAside(planned *v1alpha1.SwapClaim) edit {
	return func(pv *corev1.PersistentVolume, note *retention.Note) {
		note.ReplacedBy, note.AwaitsReady = r.swap.Name, planned.Member
		note.Keep(pv, r.Namespace, time.Now(), r.swap.Spec.KeepFor.Value())
	}
}

// inheriting gives a new volume what protects the claim's old one, if that is still there.
func (r *run) inheriting(ctx context.Context, planned *v1alpha1.SwapClaim) (edit, error) {
	old, err := step.Volume(ctx, r.Client, &planned.OldVolume)
	oldNote := r.locked(old)
	return func(_ *corev1.PersistentVolume, note *retention.Note) {
		if oldNote != nil {
			note.Inherit(old, oldNote)
		}
	}, err
}

// behindClaim is for a new volume that stays behind the member's claim.
func (r *run) behindClaim(ctx context.Context, planned *v1alpha1.SwapClaim) (edit, error) {
	inherit, err := r.inheriting(ctx, planned)
	return func(pv *corev1.PersistentVolume, note *retention.Note) {
		claim := v1alpha1.Claim{Namespace: r.swap.Namespace, Name: planned.Name}
		if ref := pv.Spec.ClaimRef; ref != nil && ref.Name == planned.Name {
			claim.UID = ref.UID
		}
		note.Bind(claim, r.namespace.UID)
		inherit(pv, note)
		// The swap goes on until the member is Ready, and only its end starts the clock.
		r.onProbation(note, r.swap.Spec.Deadline.Value())
	}, err
}

// onProbation keeps a volume should it lose its claim soon. What a user did during the swap can take minutes to delete that claim.
func (r *run) onProbation(note *retention.Note, startsIn time.Duration) {
	note.Probation = &retention.Probation{Until: metav1.NewTime(time.Now().Add(startsIn + r.Probation)), KeepFor: r.swap.Spec.KeepFor, Swap: r.swap.UID}
}

// startProbation is for the end of a swap that has switched. It leaves alone a volume that a later swap has had.
func (r *run) startProbation(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := step.Volume(ctx, r.Client, planned.NewVolume)
	if pv == nil {
		return err
	}
	note, _ := retention.Read(pv) // one that cannot be read has its own Event
	if note == nil || note.Swap != nil || note.Probation == nil || note.Probation.Swap != r.swap.UID {
		return nil
	}
	r.onProbation(note, 0)
	return lookup.Patch(ctx, r.Client, pv, func() { note.Write(pv) })
}

// lockVolumes comes first, so that nothing that happens to the claims from here on can destroy a volume.
func (r *run) lockVolumes(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	// Once claims are being switched, the loss of an old volume is one more reason to finish.
	if !r.status.Switching && !planned.Seeded() {
		old, err := step.NeedVolume(ctx, r.Client, &planned.OldVolume)
		if err == nil {
			err = r.lock(ctx, old, r.meantFor(planned))
		}
		if err != nil {
			return err
		}
	}
	if planned.NewVolume == nil {
		return nil
	}
	pv, err := step.NeedVolume(ctx, r.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	return r.source.LockNew(ctx, r, planned, pv)
}

// LockMade locks a volume that the swap has made. It inherits at once, since the old PV may be deleted before Start.
func (r *run) LockMade(ctx context.Context, planned *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	if r.locked(pv) != nil && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		return nil
	}
	inherit, err := r.inheriting(ctx, planned)
	if err != nil {
		return err
	}
	return r.lock(ctx, pv, func(pv *corev1.PersistentVolume, note *retention.Note) {
		r.meantFor(planned)(pv, note)
		inherit(pv, note)
	})
}

// LockGiven leaves a tombstone, which keeps any other claim off the volume from now on.
func (r *run) LockGiven(ctx context.Context, pv *corev1.PersistentVolume, check func() error) error {
	if r.locked(pv) != nil {
		return nil
	}
	if err := check(); err != nil {
		return err
	}
	return r.lock(ctx, pv, func(pv *corev1.PersistentVolume, _ *retention.Note) {
		retention.Point(pv, retention.Tombstone(pv, r.Namespace))
	})
}

func (r *run) CachedVolumes(ctx context.Context) ([]*corev1.PersistentVolume, error) {
	var all corev1.PersistentVolumeList
	err := r.Cache.Trimmed.List(ctx, &all, client.UnsafeDisableDeepCopy)
	return lookup.Pointers(all.Items), err
}

// checkIntact refuses a claim that somebody else has deleted or replaced.
func (r *run) checkIntact(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	claim, err := r.claim(ctx, planned.Name)
	if err == nil && !r.intact(claim) {
		return notIntact(planned, claim)
	}
	return err
}

// checkDeletable is checkIntact that also waits until only the pod keeps the claim from going.
// A deletion cannot be taken back, so one that hung would leave the member down.
func (r *run) checkDeletable(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	claim, err := r.claim(ctx, planned.Name)
	if err != nil || !r.intact(claim) {
		return cmp.Or(err, notIntact(planned, claim))
	}
	if r.swap.Spec.Creates(planned.Name) {
		return nil // it is never deleted
	}
	for _, finalizer := range claim.Finalizers {
		if finalizer == pvc.SnapshotProtection || finalizer == v1alpha1.SourceFinalizer {
			return step.Waiting("every VolumeSnapshot of claim %s to be ready; delete any that has failed", claim.Name)
		} else if finalizer != pvc.Protection && finalizer != v1alpha1.SwapFinalizer {
			return step.Waiting("the finalizer %q to leave claim %s", finalizer, claim.Name)
		}
	}
	planned.Manifest = pvc.Manifest(claim)
	return nil
}

// intact is true of the claim that the swap began with, unless somebody else has deleted it,
// or has given it the volume that it lacked.
func (r *run) intact(claim *corev1.PersistentVolumeClaim) bool {
	if !r.began(claim) || (r.swap.Spec.IsSeed(claim.Name) && claim.Status.Phase == corev1.ClaimBound) {
		return false
	}
	return claim.DeletionTimestamp == nil || r.held(claim)
}
