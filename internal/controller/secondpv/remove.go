package secondpv

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

// dismiss deletes a stand-in. A tenant's finalizer can keep it from going, so its PV goes at once if the disk is no longer that tenant's.
func (c Config) dismiss(ctx context.Context, r *standin.Request) error {
	second, err := c.secondPV(ctx, r.StandIn)
	if err != nil {
		return err
	}
	if r.Check() != nil {
		err = c.remove(ctx, second)
	} else if second != nil {
		err = c.retain(ctx, second)
	}
	if err != nil || r.StandIn.DeletionTimestamp != nil {
		return err
	}
	refusal, err := destroy.Claim(ctx, c.Client, gate.DeleteClaim{Claim: r.StandIn, PV: second})
	if refusal != nil {
		return fmt.Errorf("delete claim %q: %s", r.StandIn.Name, refusal.Message)
	}
	return err
}

// release lets a real claim be deleted again.
func (c Config) release(ctx context.Context, cached *corev1.PersistentVolumeClaim) error {
	return lookup.Patch(ctx, c.Client, cached, func() { controllerutil.RemoveFinalizer(cached, v1alpha1.SourceFinalizer) })
}

func (c Config) removeIfOrphaned(ctx context.Context, cached *corev1.PersistentVolume) error {
	ref := cached.Spec.ClaimRef
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Cache.Trimmed, ref.Namespace, ref.Name)
	if err == nil && !volumes.Bound(claim, cached) {
		claim, err = lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Client, ref.Namespace, ref.Name)
	}
	if err != nil || volumes.Bound(claim, cached) {
		return err
	}
	return c.remove(ctx, cached)
}

// remove deletes a second PV, which may be nil. It points the PV at no claim first, since a bound PV does not go, and can still be snapshotted.
func (c Config) remove(ctx context.Context, second *corev1.PersistentVolume) error {
	if second == nil {
		return nil
	}
	err := lookup.Patch(ctx, c.Client, second, func() {
		volumes.MakeSecond(second, v1alpha1.SecondForSnapshot)
		second.Spec.ClaimRef.UID = second.UID
	})
	if err != nil || second.DeletionTimestamp != nil {
		return err
	}
	refusal, err := destroy.SecondPV(ctx, c.Client, gate.DeleteSecondPV{PV: second})
	if refusal != nil {
		return fmt.Errorf("delete PV %q: %s", second.Name, refusal.Message)
	}
	return err
}

// retain undoes a change of a second PV's policy, such as by a script that sets Delete on all PVs.
func (c Config) retain(ctx context.Context, second *corev1.PersistentVolume) error {
	return lookup.Patch(ctx, c.Client, second, func() { volumes.MakeSecond(second, v1alpha1.SecondForSnapshot) })
}
