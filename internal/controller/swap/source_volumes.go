package swap

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
)

// givenVolumes puts PVs that exist already behind the claims.
type givenVolumes struct{ basic }

func (givenVolumes) prepare(context.Context) error       { return nil }
func (givenVolumes) given() bool                         { return true }
func (givenVolumes) describe(*v1alpha1.SwapClaim) string { return "as it was" }

func (s givenVolumes) lockNew(ctx context.Context, _ *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	if s.locked(pv) != nil {
		return nil
	}
	// It may have expired or been bound since Check. The tombstone keeps any other claim off it from now on.
	if err := plan.CheckFree(ctx, s.Client, pv, pv.Name, s.swap.Namespace); err != nil {
		return err
	}
	return s.lock(ctx, pv, func(pv *corev1.PersistentVolume, _ *retention.Note) {
		retention.Point(pv, retention.Tombstone(pv, s.Namespace))
	})
}

// checkNew refuses a given volume that has been bound under another PV since Check.
func (s givenVolumes) checkNew(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := plan.NeedVolume(ctx, s.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	var all corev1.PersistentVolumeList
	if err := s.Cache.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil { // the member is down, and a live list is slow
		return err
	}
	if err := retention.InUseElsewhere(pv, planned.OldVolume.Name, lookup.Pointers(all.Items)); err != nil {
		return plan.Refuse(reasons.Source, "%v", err)
	}
	return nil
}
