package swap

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// bindAvailable returns nil once the Available PV that the plan has picked is behind a scratch claim, where a mover can mount it.
func (r *run) bindAvailable(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if err := r.lockVolumes(ctx, planned); err != nil {
		return err
	}
	if planned.Scratch == nil {
		planned.Scratch = &v1alpha1.Scratch{Name: pvc.ScratchName(r.swap, planned.Name)}
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	pv, err := step.NeedVolume(ctx, r.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	if ref := pv.Spec.ClaimRef; ref == nil || ref.UID == pv.UID { // it has the tombstone that came with the lock
		reserved := v1alpha1.Claim{Namespace: r.swap.Namespace, Name: planned.Scratch.Name}
		if err := lookup.Patch(ctx, r.Client, pv, func() { retention.Point(pv, reserved) }); err != nil {
			return err
		}
	}
	return r.bindNew(ctx, planned, pv)
}

// bindNew is bindScratch for a new volume.
func (r *run) bindNew(ctx context.Context, planned *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	return r.bindScratch(ctx, planned.Scratch, pv, func() (*corev1.PersistentVolumeClaim, error) {
		scratch, err := pvc.Scratch(r.swap, *planned, planned.Scratch.Name, "")
		if err != nil {
			return nil, err
		}
		delete(scratch.Annotations, volume.AnnSelectedNode)
		scratch.Spec.VolumeName = pv.Name
		if err := r.Client.Create(ctx, scratch); err != nil {
			return nil, plan.ScratchError(ctx, r.Client, scratch, planned.Name, err)
		}
		return scratch, nil
	})
}

// bindScratch returns nil once a PV that is reserved for its scratch claim is bound to that claim, which create makes.
func (r *run) bindScratch(
	ctx context.Context, named *v1alpha1.Scratch, pv *corev1.PersistentVolume, create func() (*corev1.PersistentVolumeClaim, error),
) error {
	scratch, err := r.scratch(ctx, named)
	switch {
	case err != nil:
		return err
	case scratch == nil && named.UID == "":
		if scratch, err = create(); err != nil {
			return err
		}
	case scratch == nil || scratch.DeletionTimestamp != nil:
		return step.Refuse(reasons.Claim, "scratch claim %s was deleted during the swap", named.Name)
	case volumes.Bound(scratch, pv) && scratch.Status.Phase == corev1.ClaimBound:
		named.UID = scratch.UID
		return nil
	default:
		// If Kubernetes met the claim before the PV, only a change spares it the wait for a resync.
		err = lookup.Patch(ctx, r.Client, scratch, func() {
			metav1.SetMetaDataAnnotation(&scratch.ObjectMeta, pvc.NudgeAnnotation, time.Now().UTC().Format(time.RFC3339))
		})
		if err != nil && !apierrors.IsConflict(err) {
			return err
		}
	}
	named.UID = scratch.UID
	return step.Waiting("scratch claim %s to be bound to PV %s", named.Name, pv.Name)
}
