package fakenode

import (
	"fmt"
	"path"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// The stand-ins read objects by Kubernetes' rules, written out here. With the product's own functions they would share its bugs.

func podEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func podReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func boundTogether(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	return claim.Spec.VolumeName == pv.Name && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == claim.UID
}

func snapshotReady(v *snapshotv1.VolumeSnapshot) bool {
	return v.DeletionTimestamp == nil && v.Status != nil && ptr.Deref(v.Status.ReadyToUse, false)
}

func boundContent(v *snapshotv1.VolumeSnapshot) string {
	if v.Status == nil {
		return ""
	}
	return ptr.Deref(v.Status.BoundVolumeSnapshotContentName, "")
}

// disk is a volume as its driver knows it.
type disk struct{ Driver, ID string }

func diskOf(pv *corev1.PersistentVolume) disk {
	switch source := pv.Spec; {
	case source.CSI != nil:
		return disk{source.CSI.Driver, source.CSI.VolumeHandle}
	case source.AWSElasticBlockStore != nil:
		return disk{migratedDriver, path.Base(source.AWSElasticBlockStore.VolumeID)}
	case source.Local != nil:
		return disk{ID: source.Local.Path}
	}
	return disk{ID: pv.Name}
}

// restorable makes the checks of external-provisioner, and returns the driver's ID for the snapshot.
func restorable(snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent, claim *corev1.PersistentVolumeClaim, driver string) (string, error) {
	size, mode := snapshot.Status.RestoreSize, content.Spec.SourceVolumeMode
	switch {
	case content.Spec.VolumeSnapshotRef.UID != snapshot.UID:
		return "", fmt.Errorf("content %s is bound to another snapshot", content.Name)
	case content.Spec.Driver != driver:
		return "", fmt.Errorf("snapshot %s is driver %s's", snapshot.Name, content.Spec.Driver)
	case content.Status == nil || content.Status.SnapshotHandle == nil:
		return "", fmt.Errorf("snapshot %s has no handle", snapshot.Name)
	case size != nil && size.Cmp(*claim.Spec.Resources.Requests.Storage()) > 0:
		return "", fmt.Errorf("snapshot %s needs %s, which is more than the claim asks for", snapshot.Name, size)
	case mode != nil && *mode != *claim.Spec.VolumeMode:
		return "", fmt.Errorf("snapshot %s is of a %s volume", snapshot.Name, *mode)
	}
	return *content.Status.SnapshotHandle, nil
}
