package fakenode

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// syncClaim is the provisioner's and the resizer's work on a claim.
func (w *World) syncClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName != "" {
		return w.expand(ctx, claim)
	}
	if claim.Annotations[volume.AnnStorageProvisioner] != w.Driver {
		return nil
	}
	if claim.Spec.DataSource != nil && !restores(claim) && !w.quirks.IgnoresPopulators {
		return nil // it leaves the claim to a populator
	}
	if w.holds(Creating) {
		return errLater
	}
	class := &storagev1.StorageClass{}
	if err := w.API.Get(ctx, client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}, class); err != nil {
		return err
	}
	if *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer && claim.Annotations[volume.AnnSelectedNode] == "" {
		return nil
	}
	pv := rig.PV("pvc-"+string(claim.UID), w.Driver, "vol-pvc-"+string(claim.UID), claim, claim.Spec.AccessModes...)
	if err := nameSecrets(pv, class, claim); err != nil {
		return err
	}
	disk, err := w.newDisk(ctx, claim, class)
	if err != nil {
		w.cluster.events.Eventf(claim, corev1.EventTypeWarning, "ProvisioningFailed", "failed to provision volume with StorageClass %q: %v", class.Name, err)
		if status.Code(err) == codes.ResourceExhausted && claim.Annotations[volume.AnnSelectedNode] != "" {
			delete(claim.Annotations, volume.AnnSelectedNode)
			return w.API.Update(ctx, claim)
		}
		if status.Code(err) == codes.PermissionDenied {
			return errThrottled
		}
		return err
	}
	folder := w.quirks.placeInFolder(pv, class)
	disk.ID = pv.Spec.CSI.VolumeHandle
	if !w.createVolume(disk, folder, restores(claim)) {
		return nil
	}
	pv.UID, pv.Annotations = "", map[string]string{volume.AnnDynamicallyProvisioned: w.Driver}
	pv.Spec.Capacity, pv.Spec.VolumeMode, pv.Spec.NodeAffinity = claim.Spec.Resources.Requests, claim.Spec.VolumeMode, rig.Affinity(disk.Zone)
	pv.Spec.StorageClassName, pv.Spec.PersistentVolumeReclaimPolicy = class.Name, *class.ReclaimPolicy
	if *class.ReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
		pv.Finalizers = []string{volume.PVDeletionProtectionFinalizer}
	}
	if class.Provisioner == inTreePlugin {
		makeInTree(pv, disk.Zone)
	}
	// A volume that was begun gets its PV even if its claim is deleted meanwhile. This ends early only with the test.
	go func() {
		_ = wait.PollUntilContextCancel(w.t.Context(), tick, true, func(ctx context.Context) (bool, error) {
			return !w.holds(Provisioning) && client.IgnoreAlreadyExists(w.API.Create(ctx, pv)) == nil, nil
		})
	}()
	return nil
}

func restores(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.DataSource != nil && claim.Spec.DataSource.Kind == "VolumeSnapshot"
}

// newDisk is what the driver makes for claim.
func (w *World) newDisk(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (Disk, error) {
	ordinal, _ := strconv.Atoi(claim.Name[strings.LastIndex(claim.Name, "-")+1:]) // any other name counts as 0
	disk := Disk{Zone: zones[ordinal%len(zones)], Bytes: claim.Spec.Resources.Requests.Storage().Value()}
	if name := claim.Annotations[volume.AnnSelectedNode]; name != "" {
		node := &corev1.Node{}
		if err := w.API.Get(ctx, client.ObjectKey{Name: name}, node); err != nil {
			return Disk{}, status.Errorf(codes.ResourceExhausted, "get selected node: %v", err)
		}
		disk.Zone = node.Labels[rig.ZoneKey]
	}
	if disk.Zone == w.quirks.FullZone {
		return Disk{}, status.Errorf(codes.ResourceExhausted, "zone %q is full", disk.Zone)
	}
	if !restores(claim) {
		return disk, nil
	}
	id, err := w.source(ctx, claim, class)
	if err != nil {
		return Disk{}, fmt.Errorf("error getting handle for DataSource Type %s by Name %s: %w", claim.Spec.DataSource.Kind, claim.Spec.DataSource.Name, err)
	}
	if err := w.throttle(claim.UID); err != nil {
		return Disk{}, err
	}
	source, has := w.Snapshots()[id]
	switch {
	case !has:
		return Disk{}, status.Errorf(codes.NotFound, "no snapshot %q", id)
	case source.Zone != disk.Zone && w.quirks.RefusesOtherZone:
		return Disk{}, status.Errorf(codes.InvalidArgument, "the snapshot is in zone %q and cannot be restored in zone %q", source.Zone, disk.Zone)
	case w.quirks.StaysInZone:
		disk.Zone = source.Zone
	}
	disk.Writes, disk.Corrupt = source.Writes, source.Corrupt
	return disk, nil
}

// source is the ID of the snapshot that claim's dataSource names.
func (w *World) source(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (string, error) {
	snapshot, content := &snapshotv1.VolumeSnapshot{}, &snapshotv1.VolumeSnapshotContent{}
	if err := w.API.Get(ctx, w.key(claim.Spec.DataSource.Name), snapshot); err != nil {
		return "", err
	}
	if !snapshotReady(snapshot) {
		return "", fmt.Errorf("snapshot %s is not Ready", snapshot.Name)
	}
	if err := w.API.Get(ctx, client.ObjectKey{Name: boundContent(snapshot)}, content); err != nil {
		return "", err
	}
	return restorable(snapshot, content, claim, class.Provisioner) // an in-tree plugin's name is not translated for this
}
