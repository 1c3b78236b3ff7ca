package swap

import (
	"context"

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
	scratch, err := r.scratch(ctx, planned.Scratch)
	switch {
	case err != nil:
		return err
	case scratch == nil && planned.Scratch.UID == "":
		if scratch, err = pvc.Scratch(r.swap, *planned, planned.Scratch.Name, ""); err != nil {
			return err
		}
		scratch.Spec.VolumeName = pv.Name
		delete(scratch.Annotations, volume.AnnSelectedNode)
		if err := lookup.Patch(ctx, r.Client, pv, func() { retention.Point(pv, v1alpha1.Claim{Namespace: scratch.Namespace, Name: scratch.Name}) }); err != nil {
			return err
		}
		if err := r.Client.Create(ctx, scratch); err != nil {
			return plan.ScratchError(ctx, r.Client, scratch, planned.Name, err)
		}
	case scratch == nil || scratch.DeletionTimestamp != nil:
		return step.Refuse(reasons.Claim, "scratch claim %s was deleted during the swap", planned.Scratch.Name)
	}
	planned.Scratch.UID = scratch.UID
	if !volumes.Bound(scratch, pv) {
		return step.Waiting("scratch claim %s to be bound to PV %s", scratch.Name, pv.Name)
	}
	return nil
}
