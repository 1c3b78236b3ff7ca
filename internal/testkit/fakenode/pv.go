package fakenode

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func byProvisioner(w *World, pv *corev1.PersistentVolume) bool {
	return pv.Annotations[volume.AnnDynamicallyProvisioned] == w.Driver && diskOf(pv).Driver != ""
}

// syncPV is the provisioner's work on a PV. It deletes on phase and policy alone, and never looks at claimRef.
func (w *World) syncPV(ctx context.Context, pv *corev1.PersistentVolume) error {
	const finalizer = volume.PVDeletionProtectionFinalizer
	var changed bool
	switch {
	case pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete:
		changed = controllerutil.RemoveFinalizer(pv, finalizer)
	case pv.Status.Phase == corev1.VolumeBound && pv.DeletionTimestamp == nil:
		changed = controllerutil.AddFinalizer(pv, finalizer)
	case pv.Status.Phase == corev1.VolumeReleased && pv.DeletionTimestamp == nil:
		w.deleteVolume(diskOf(pv).ID)
		return client.IgnoreNotFound(w.API.Delete(ctx, pv))
	case pv.Status.Phase == corev1.VolumeReleased && controllerutil.RemoveFinalizer(pv, finalizer):
		w.deleteVolume(diskOf(pv).ID)
		changed = true
	}
	if !changed {
		return nil
	}
	return client.IgnoreNotFound(w.API.Update(ctx, pv))
}

// expand grows a volume, its PV and then its claim to the size that the claim asks for.
func (w *World) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	wanted := claim.Spec.Resources.Requests.Storage()
	if claim.Status.Phase != corev1.ClaimBound || wanted.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	if w.holds(Resizing) {
		return errLater
	}
	claim, pv, err := w.bound(ctx, claim.Name)
	if err != nil || pv.Spec.CSI == nil {
		return err
	}
	w.mu.Lock()
	if disk := w.volumes[pv.Spec.CSI.VolumeHandle]; disk != nil {
		disk.Bytes = wanted.Value()
	}
	w.mu.Unlock()
	pv.Spec.Capacity[corev1.ResourceStorage] = *wanted
	if err := w.API.Update(ctx, pv); err != nil {
		return err
	}
	if !w.quirks.GrowsOffline {
		claim.Status.Capacity = pv.Spec.Capacity
	} else {
		claim.Status.Conditions = []corev1.PersistentVolumeClaimCondition{
			{Type: corev1.PersistentVolumeClaimFileSystemResizePending, Status: corev1.ConditionTrue},
		}
	}
	return w.API.Status().Update(ctx, claim)
}

// growFileSystem is kubelet's part of a growth, as it mounts the volume.
func (w *World) growFileSystem(ctx context.Context, claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	if !w.quirks.GrowsOffline || len(claim.Status.Conditions) == 0 {
		return nil
	}
	claim.Status.Capacity, claim.Status.Conditions = pv.Spec.Capacity, nil
	return w.API.Status().Update(ctx, claim)
}
