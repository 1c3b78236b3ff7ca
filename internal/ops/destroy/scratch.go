package destroy

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// RetainScratch sets the PV that was made for a scratch claim to Retain, so that only the gate can let its volume go.
func RetainScratch(ctx context.Context, c client.Writer, pv *corev1.PersistentVolume) error {
	note, err := retention.Begin(pv)
	if err != nil {
		return err
	}
	note.Claim = retention.ClaimOf(pv.Spec.ClaimRef)
	return lookup.Patch(ctx, c, pv, func() { note.Write(pv) })
}

// Abandoned deletes a volume that was made for a scratch claim which has gone, whatever its class's policy. It does nothing
// to any other PV that points at a scratch claim. A volume that the gate refuses is left behind at Retain.
// c reads live. The other PVs are read from cache.
func Abandoned(ctx context.Context, c client.Client, cached *corev1.PersistentVolume, cache client.Reader, controllerNamespace string) error {
	if cached.Status.Phase != corev1.VolumeReleased || cached.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
		return nil
	}
	pv, scratch := cached.DeepCopy(), retention.ClaimOf(cached.Spec.ClaimRef)
	note, _ := retention.Read(pv)
	// A provisioner puts the start of the claim's UID into the PV's name.
	ours := (note != nil && note.Claim == scratch) || strings.Contains(pv.Name, strings.Split(string(scratch.UID), "-")[0])
	protected := note != nil && (note.For != "" || note.Until != nil || note.Promised != nil || note.Probation != nil)
	if scratch.UID == "" || !ours || protected || !population.Provisioned(pv) {
		return nil
	}
	if claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, scratch.Namespace, scratch.Name); err != nil {
		return err
	} else if claim != nil && claim.UID == scratch.UID {
		return nil
	}
	var all corev1.PersistentVolumeList
	allErr := cache.List(ctx, &all, client.UnsafeDisableDeepCopy)
	request := gate.Discard{Scratch: gate.Scratch{PV: pv, All: lookup.Pointers(all.Items)}, Claim: scratch}
	var profileErr, classErr error
	request.Profile, profileErr = lookup.Profile(ctx, c, volumes.Identity(pv).Driver)
	request.Class, classErr = lookup.Find[storagev1.StorageClass](ctx, c, "", pv.Spec.StorageClassName)
	if err := cmp.Or(allErr, profileErr, classErr); err != nil {
		return err
	}
	refused, err := Volume(ctx, c, gate.Abandoned{Discard: request})
	if refused != nil {
		left := &retention.Note{
			Policy: corev1.PersistentVolumeReclaimRetain, Claim: scratch,
			LeftBehind: true, HeldUp: &retention.HeldUp{Reason: string(refused.Reason), Message: refused.Message},
		}
		err = lookup.Patch(ctx, c, pv, func() { left.Withdraw(pv, controllerNamespace) })
	}
	return client.IgnoreNotFound(err)
}
