// Package destroy is the only code that gives a PV a reclaim policy other than Retain, or deletes a
// claim, a snapshot or a second PV. Each function asks the gate first, and changes nothing if it returns a refusal.
package destroy

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// Volume hands a volume to its provisioner to delete. It fails with a conflict if the PV has changed since it was judged.
func Volume(ctx context.Context, c client.Writer, request gate.VolumeDeletion) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	pv, claim := request.Volume()
	return nil, lookup.Patch(ctx, c, pv, func() {
		retention.Point(pv, claim)
		eraseNote(pv, corev1.PersistentVolumeReclaimDelete)
	})
}

// Unprotect gives a PV its own reclaim policy back. It fails with a conflict if the PV has changed since it was judged.
func Unprotect(ctx context.Context, c client.Writer, request gate.Unprotect) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	return nil, lookup.Patch(ctx, c, request.PV, func() { eraseNote(request.PV, request.Note.Policy) })
}

func eraseNote(pv *corev1.PersistentVolume, policy corev1.PersistentVolumeReclaimPolicy) {
	delete(pv.Annotations, v1alpha1.KeepAnnotation)
	pv.Spec.PersistentVolumeReclaimPolicy = policy
}

// Claim deletes a claim whose volume will survive that.
func Claim(ctx context.Context, c client.Writer, request gate.DeleteClaim) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	return nil, remove(ctx, c, request.Claim)
}

// SecondPV deletes the object of a second PV. The disk stays, with its real PV.
func SecondPV(ctx context.Context, c client.Writer, request gate.DeleteSecondPV) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	return nil, remove(ctx, c, request.PV)
}

// Snapshot deletes a VolumeSnapshot.
func Snapshot(ctx context.Context, c client.Writer, request gate.SnapshotDeletion) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	return nil, remove(ctx, c, request.Target())
}

// remove deletes object and no successor of its name. It is no error if object has gone already.
func remove(ctx context.Context, c client.Writer, object client.Object) error {
	return client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
}
