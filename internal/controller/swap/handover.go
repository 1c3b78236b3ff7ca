package swap

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// otherName is the corrected PV's name for a first PV, and the first PV's name for a corrected one.
func otherName(pv *corev1.PersistentVolume) string {
	if first, corrected := strings.CutSuffix(pv.Name, correctedSuffix); corrected {
		return first
	}
	return pv.Name + correctedSuffix
}

// otherPV is the other PV that this swap has for pv's disk while it corrects the Secrets. It is nil at any other time.
func (r *run) otherPV(ctx context.Context, pv *corev1.PersistentVolume) (*corev1.PersistentVolume, error) {
	other, err := lookup.Find[corev1.PersistentVolume](ctx, r.Client, "", otherName(pv))
	if r.locked(other) == nil || volumes.Identity(other) != volumes.Identity(pv) {
		return nil, err
	}
	if ref := other.Spec.ClaimRef; ref == nil || !strings.Contains(ref.Name, pvc.ScratchMark(r.swap)) {
		return nil, nil
	}
	return other, nil
}

// makeOnlyPV returns nil once owner, which the stored status names, is the only PV of its disk. So it finishes a correction
// that has been stored, and takes back one that has not. The other PV loses its provisioner before owner gets one.
func (r *run) makeOnlyPV(ctx context.Context, owner *corev1.PersistentVolume) error {
	if !secretrefs.Any(owner) || owner.DeletionTimestamp != nil {
		return nil
	}
	other, err := r.otherPV(ctx, owner)
	if err != nil {
		return err
	}
	if other != nil {
		if err := lookup.Patch(ctx, r.Client, other, func() { volumes.MakeSecond(other, v1alpha1.SecondForHandover) }); err != nil {
			return err
		}
	}
	if volumes.IsSecond(owner) {
		if err := lookup.Patch(ctx, r.Client, owner, func() { volumes.MakeOwner(owner) }); err != nil {
			return err
		}
	}
	if other != nil {
		return r.removeOther(ctx, other, owner)
	}
	// The gate compares a volume with the cached PVs, and would take the other for somebody else's.
	cached, err := lookup.Find[corev1.PersistentVolume](ctx, r.Cache.Trimmed, "", otherName(owner))
	if r.locked(cached) != nil {
		return step.Waiting("PV %s to go", cached.Name)
	}
	return err
}

// removeOther never returns nil, since the caller has to see that the PV has gone.
func (r *run) removeOther(ctx context.Context, other, owner *corev1.PersistentVolume) error {
	going := step.Waiting("PV %s to go", other.Name)
	if ref := other.Spec.ClaimRef; ref != nil && ref.UID != "" {
		if err := r.deleteScratch(ctx, &v1alpha1.Scratch{Name: ref.Name, UID: ref.UID}); err != nil {
			return err
		}
	}
	// A record that outlived its PV would show the disk as left behind. The controller drops that of a second PV.
	switch _, err := r.Ledger.Record(ctx, other.Name); {
	case err == nil, other.DeletionTimestamp != nil:
		return going
	case !errors.Is(err, ledger.ErrNotFound):
		return err
	}
	refusal, err := destroy.SecondPV(ctx, r.Client, gate.DeleteSecondPV{PV: other, Owner: owner})
	if refusal != nil {
		return step.Waiting("PV %s to be safe to delete: %s", other.Name, refusal.Message)
	}
	if err != nil {
		return err
	}
	return going
}
