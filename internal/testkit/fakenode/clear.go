package fakenode

import (
	"context"
	"errors"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Clear removes by force what the worlds have made, and all objects of the other kinds, so that the control plane
// stays small. Every world's test must have ended. Namespaces stay: they cost more to delete than to keep.
func (c *Cluster) Clear(ctx context.Context, others ...client.ObjectList) error {
	if len(c.living()) > 0 {
		return errors.New("clear the cluster: a world's test is still running")
	}
	for _, kind := range append(others,
		&appsv1.StatefulSetList{}, &appsv1.DeploymentList{}, &appsv1.ReplicaSetList{},
		&corev1.PodList{}, &snapshotv1.VolumeSnapshotList{}, &snapshotv1.VolumeSnapshotContentList{},
		&corev1.PersistentVolumeList{}, &corev1.PersistentVolumeClaimList{}, &corev1.NodeList{}, &storagev1.CSINodeList{}, &snapshotv1.VolumeSnapshotClassList{},
		&storagev1.VolumeAttachmentList{},
	) {
		if err := c.API.List(ctx, kind); err != nil {
			return err
		}
		err := meta.EachListItem(kind, func(item runtime.Object) error {
			object, _ := item.(client.Object)
			return c.remove(ctx, object)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// remove deletes object, whatever finalizers it has.
func (c *Cluster) remove(ctx context.Context, object client.Object) error {
	err := c.API.Delete(ctx, object, client.GracePeriodSeconds(0))
	if err == nil && len(object.GetFinalizers()) > 0 {
		err = c.API.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))
	}
	return client.IgnoreNotFound(err)
}
