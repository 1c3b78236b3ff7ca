package swap

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// discard gives up a claim's scratch claim and the volume made through it. tidy then deletes both.
func (r *run) discard(planned *v1alpha1.SwapClaim) {
	r.discardProbe(planned)
	if planned.Scratch != nil && !planned.Available {
		r.status.Discards = append(r.status.Discards, v1alpha1.Discard{Scratch: *planned.Scratch, Volume: planned.NewVolume})
		planned.Scratch, planned.NewVolume = nil, nil
	}
}

// LeaveBehind is discard for a volume that must not be deleted. PutBack gives an Available PV back by itself.
func (r *run) LeaveBehind(planned *v1alpha1.SwapClaim) {
	if planned.Scratch != nil && !planned.Available {
		r.discard(planned)
		r.status.Discards[len(r.status.Discards)-1].HadFiles = true
	}
}

func (r *run) discardProbe(planned *v1alpha1.SwapClaim) {
	if planned.Probe != nil {
		r.status.Discards = append(r.status.Discards, v1alpha1.Discard{Scratch: *planned.Probe})
		planned.Probe = nil
	}
}

// tidy returns nil once every discard has been handed to the provisioner to delete, or left behind.
func (r *run) tidy(ctx context.Context) error {
	for len(r.status.Discards) > 0 {
		if err := r.Save(ctx); err != nil {
			return err
		}
		if err := r.dispose(ctx, &r.status.Discards[0]); err != nil {
			return err
		}
		r.status.Discards = r.status.Discards[1:]
	}
	return nil
}

func (r *run) dispose(ctx context.Context, d *v1alpha1.Discard) error {
	scratch, err := r.scratch(ctx, &d.Scratch)
	if err != nil {
		return err
	}
	if scratch != nil {
		d.UID = scratch.UID
		if err := r.Save(ctx); err != nil {
			return err
		}
		return r.deleteScratch(ctx, &d.Scratch)
	}
	pv, err := r.discarded(ctx, d)
	if pv == nil {
		return err
	}
	if err := r.makeOnlyPV(ctx, pv); err != nil {
		return err
	}
	own := &v1alpha1.Volume{Name: pv.Name, UID: pv.UID}
	if d.Volume == nil && !r.provisioned(pv) { // somebody's idle PV
		if err := r.lock(ctx, pv, asItIs); err != nil {
			return err
		}
		return r.unlock(ctx, own, func(pv *corev1.PersistentVolume, _ *retention.Note) { pv.Spec.ClaimRef = nil })
	}
	if used, err := r.inUse(ctx, pv); err != nil {
		return err
	} else if used {
		return r.unlock(ctx, own, asItIs) // somebody has bound it by hand, so it is no scratch volume now
	}
	evidence, err := r.scratchEvidence(ctx, pv)
	if err != nil {
		return err
	}
	class, err := lookup.Find[storagev1.StorageClass](ctx, r.Client, "", pv.Spec.StorageClassName)
	if err != nil {
		return err
	}
	// A corrected PV may never have had its claim. Without a UID it would be reserved, and not released.
	claim := v1alpha1.Claim{Namespace: r.swap.SourceNamespace(), Name: d.Name, UID: cmp.Or(d.UID, pv.UID)}
	refusal, err := destroy.Volume(ctx, r.Client, gate.Discard{Scratch: evidence, Claim: claim, Class: class, HadFiles: d.HadFiles})
	if refusal != nil {
		err = r.leaveBehind(ctx, pv, claim, refusal)
	}
	return client.IgnoreNotFound(err)
}

// leaveBehind sets a scratch volume that must not be deleted to Retain for good.
func (r *run) leaveBehind(ctx context.Context, pv *corev1.PersistentVolume, claim v1alpha1.Claim, why *gate.Refusal) error {
	note := &retention.Note{
		Policy: corev1.PersistentVolumeReclaimRetain, Claim: claim, NamespaceUID: r.namespace.UID, ReplacedBy: r.swap.Name,
		LeftBehind: true, HeldUp: &retention.HeldUp{Reason: string(why.Reason), Message: why.Message},
	}
	return lookup.Patch(ctx, r.Client, pv, func() { note.Withdraw(pv, r.Namespace) })
}

// discarded finds the volume of a discard, also one that came after the swap had stopped looking.
func (r *run) discarded(ctx context.Context, d *v1alpha1.Discard) (*corev1.PersistentVolume, error) {
	if d.Volume != nil || d.UID == "" {
		return step.Volume(ctx, r.Client, d.Volume)
	}
	return r.madeFor(ctx, d.UID, "")
}

// madeFor is the PV that points at a claim, or nil. name is empty if the claim does not name its volume.
func (r *run) madeFor(ctx context.Context, claim types.UID, name string) (*corev1.PersistentVolume, error) {
	if name == "" {
		var made corev1.PersistentVolumeList
		if err := r.Cache.Trimmed.List(ctx, &made, client.MatchingFields{byClaimUID: string(claim)}); err != nil || len(made.Items) == 0 {
			return nil, err
		}
		name = made.Items[0].Name
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.Client, "", name)
	if pv == nil || claimUID(pv) != string(claim) {
		return nil, err
	}
	return pv, nil
}

// byClaimUID is the cache's index of PVs by [claimUID].
const byClaimUID = "claimUID"

func claimUID(pv *corev1.PersistentVolume) string {
	if pv.Spec.ClaimRef == nil {
		return ""
	}
	return string(pv.Spec.ClaimRef.UID)
}

// inUse tells whether a claim that pv points at has it as its volume.
func (r *run) inUse(ctx context.Context, pv *corev1.PersistentVolume) (bool, error) {
	if pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == pv.UID { // a tombstone is no claim
		return false, nil
	}
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, r.Client, pv.Spec.ClaimRef.Namespace, pv.Spec.ClaimRef.Name)
	return claim != nil && claim.Spec.VolumeName == pv.Name, err
}

// deleteScratch returns nil once the scratch claim has gone. Its volume stays, at Retain.
func (r *run) deleteScratch(ctx context.Context, named *v1alpha1.Scratch) error {
	if named == nil {
		return nil
	}
	scratch, err := r.scratch(ctx, named)
	if scratch == nil {
		return err
	}
	request := gate.DeleteClaim{Claim: scratch}
	if request.PV, err = r.madeFor(ctx, scratch.UID, scratch.Spec.VolumeName); err != nil {
		return err
	}
	if request.PV != nil {
		err = r.lock(ctx, request.PV, asItIs)
	} else {
		request.Making, err = r.unprovenClass(ctx, scratch)
	}
	if err != nil {
		return err
	}
	if err := r.removeClaim(ctx, request); err != nil {
		return err
	}
	return step.Waiting("scratch claim %s to go", named.Name).Until(r.claimGone(scratch))
}

// unprovenClass is the class of a scratch claim with no volume yet, if the driver may be making one that shares storage.
func (r *run) unprovenClass(ctx context.Context, scratch *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, error) {
	if !slices.ContainsFunc(r.status.Claims, func(c v1alpha1.SwapClaim) bool { return !c.Separate }) {
		return nil, nil
	}
	failure, err := pvc.LastFailure(ctx, r.Client, scratch)
	if err != nil || failure.Over() {
		return nil, err
	}
	return lookup.Find[storagev1.StorageClass](ctx, r.Client, "", ptr.Deref(scratch.Spec.StorageClassName, ""))
}
