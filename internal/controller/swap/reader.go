package swap

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// MakeReadable returns nil once the old volume can be snapshotted or mounted through [pvc.Readable].
// A claim that is being deleted allows neither, so the PV is then put behind a reader claim.
func (r *run) MakeReadable(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if !r.status.ClaimsHeld {
		return nil
	}
	if planned.Reader == nil {
		planned.Reader = &v1alpha1.Scratch{Name: pvc.ReaderName(r.swap, planned.Name)}
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	pv, err := step.NeedVolume(ctx, r.Client, &planned.OldVolume)
	if err != nil {
		return err
	}
	if !pointsAtReader(pv, planned) {
		reserved := v1alpha1.Claim{Namespace: r.swap.Namespace, Name: planned.Reader.Name}
		if err := lookup.Patch(ctx, r.Client, pv, func() { retention.Point(pv, reserved) }); err != nil {
			return err
		}
	}
	return r.bindScratch(ctx, planned.Reader, pv, func() (*corev1.PersistentVolumeClaim, error) {
		return pvc.CreateReader(ctx, r.Client, r.swap, *planned)
	})
}

func pointsAtReader(pv *corev1.PersistentVolume, planned *v1alpha1.SwapClaim) bool {
	return planned.Reader != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.Name == planned.Reader.Name
}

// dropReader deletes the reader claim, and does not wait for it to go: a snapshot that hangs must not keep the member down.
func (r *run) dropReader(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if planned.Reader == nil {
		return nil
	}
	reader, err := r.scratch(ctx, planned.Reader)
	if reader == nil {
		return err
	}
	request := gate.DeleteClaim{Claim: reader}
	if request.PV, err = r.madeFor(ctx, reader.UID, reader.Spec.VolumeName); err != nil {
		return err
	}
	return client.IgnoreNotFound(r.removeClaim(ctx, request))
}
