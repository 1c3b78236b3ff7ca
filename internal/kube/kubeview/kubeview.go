// Package kubeview is the read-only view of Kubernetes objects that the proxy's rules and the decision on a new
// volume have: live from the API server, or from a file. They cannot tell which.
package kubeview

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
)

// Source reads one kind as it is now. Get returns [kube.ErrNotFound] for a missing object.
type Source[T any] interface {
	Get(ctx context.Context, namespace, name string) (*T, error)
	List(ctx context.Context, filter kube.Filter) ([]*T, error)
}

// Census lists a whole kind. It leaves out what the rules do not read.
type Census[T any] interface {
	// All is cheap, and may lag a little.
	All(ctx context.Context) ([]*T, error)
	// Now does not lag.
	Now(ctx context.Context) ([]*T, error)
}

// Objects is all that the rules may read. They must not change what they get.
type Objects struct {
	Claims           Source[corev1.PersistentVolumeClaim]
	Volumes          Source[corev1.PersistentVolume]
	Namespaces       Source[corev1.Namespace]
	Events           Source[corev1.Event]
	Sets             Source[appsv1.StatefulSet]
	Classes          Source[storagev1.StorageClass]
	Drivers          Source[storagev1.CSIDriver]
	Snapshots        Source[snapshotv1.VolumeSnapshot]
	SnapshotContents Source[snapshotv1.VolumeSnapshotContent]
	SnapshotClasses  Source[snapshotv1.VolumeSnapshotClass]

	ClaimNames Census[corev1.PersistentVolumeClaim]
	Nodes      Census[corev1.Node]
	CSINodes   Census[storagev1.CSINode]
}

// Live reads from the API server. The watches behind a census end with ctx.
func Live(ctx context.Context, client *kube.Client) *Objects {
	claims := kube.For[corev1.PersistentVolumeClaim](client)
	return &Objects{
		Claims:           claims,
		Volumes:          kube.For[corev1.PersistentVolume](client),
		Namespaces:       kube.For[corev1.Namespace](client),
		Events:           kube.For[corev1.Event](client),
		Sets:             kube.For[appsv1.StatefulSet](client),
		Classes:          kube.For[storagev1.StorageClass](client),
		Drivers:          kube.For[storagev1.CSIDriver](client),
		Snapshots:        kube.For[snapshotv1.VolumeSnapshot](client),
		SnapshotContents: kube.For[snapshotv1.VolumeSnapshotContent](client),
		SnapshotClasses:  kube.For[snapshotv1.VolumeSnapshotClass](client),

		ClaimNames: kube.Watch(ctx, claims, func(claim *corev1.PersistentVolumeClaim) {
			*claim = corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{
				Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID, ResourceVersion: claim.ResourceVersion,
			}}
		}),
		Nodes: kube.Watch(ctx, kube.For[corev1.Node](client), func(node *corev1.Node) {
			node.Annotations, node.Status = nil, corev1.NodeStatus{}
		}),
		CSINodes: kube.Watch(ctx, kube.For[storagev1.CSINode](client), func(node *storagev1.CSINode) { node.Annotations = nil }),
	}
}
