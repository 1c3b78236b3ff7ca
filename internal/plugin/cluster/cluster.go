// Package cluster is the plugin's one reader of a cluster, and its one resolver of the targets that a user types.
package cluster

import (
	"context"
	"fmt"
	"slices"
	"sync"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// A Kind is a resource, by the name that RBAC knows.
type Kind string

// The kinds that [Cluster.Read] can list.
const (
	Attachments         Kind = "volumeattachments"
	Claims              Kind = "persistentvolumeclaims"
	Classes             Kind = "storageclasses"
	ClusterRoleBindings Kind = "clusterrolebindings"
	Contents            Kind = "volumesnapshotcontents"
	CSIDrivers          Kind = "csidrivers"
	CSINodes            Kind = "csinodes"
	DaemonSets          Kind = "daemonsets"
	Deployments         Kind = "deployments"
	Events              Kind = "events"
	Holds               Kind = "volumeholds"
	Namespaces          Kind = "namespaces"
	Nodes               Kind = "nodes"
	Pods                Kind = "pods"
	PVs                 Kind = "persistentvolumes"
	Records             Kind = "volumerecords"
	Rollouts            Kind = "volumerollouts"
	Sets                Kind = "statefulsets"
	SnapshotClasses     Kind = "volumesnapshotclasses"
	Snapshots           Kind = "volumesnapshots"
	Swaps               Kind = "volumeswaps"
)

// A Cluster is what could be read of one namespace, or of all, and of what has no namespace.
type Cluster struct {
	// Namespace is empty for all namespaces.
	Namespace string
	// EventFilters say which Events to read. Each takes one request.
	EventFilters []client.MatchingFields

	Attachments         []*storagev1.VolumeAttachment
	Claims              []*corev1.PersistentVolumeClaim
	Classes             []*storagev1.StorageClass
	ClusterRoleBindings []*rbacv1.ClusterRoleBinding
	Contents            []*snapshotv1.VolumeSnapshotContent
	CSIDrivers          []*storagev1.CSIDriver
	CSINodes            []*storagev1.CSINode
	DaemonSets          []*appsv1.DaemonSet
	Deployments         []*appsv1.Deployment
	Events              []*corev1.Event
	Holds               []*v1alpha1.VolumeHold
	Namespaces          []*corev1.Namespace
	Nodes               []*corev1.Node
	Pods                []*corev1.Pod
	PVs                 []*corev1.PersistentVolume
	Records             []*v1alpha1.VolumeRecord
	Rollouts            []*v1alpha1.VolumeRollout
	Sets                []*appsv1.StatefulSet
	SnapshotClasses     []*snapshotv1.VolumeSnapshotClass
	Snapshots           []*snapshotv1.VolumeSnapshot
	Swaps               []*v1alpha1.VolumeSwap

	// Unseen are the kinds that could not be read. Nothing may be concluded from the absence of such objects.
	Unseen []Unseen
	// Volumes is set by [Cluster.JoinVolumes].
	Volumes     []*Volume
	podsByClaim map[types.NamespacedName][]*corev1.Pod
}

// Read lists kinds side by side. A kind that cannot be listed stays empty, and is added to Unseen in the order given.
func (c *Cluster) Read(ctx context.Context, api client.Reader, kinds ...Kind) {
	errs := make([]error, len(kinds))
	var lists sync.WaitGroup
	for i, kind := range kinds {
		lists.Go(func() { errs[i] = c.list(ctx, api, kind) })
	}
	lists.Wait()
	// A stand-in and its second PV are no volume of their own.
	c.Claims, c.PVs = slices.DeleteFunc(c.Claims, standin.Is), slices.DeleteFunc(c.PVs, volumes.IsSecond)
	for i, kind := range kinds {
		c.NoteError(kind, errs[i])
	}
}

func (c *Cluster) list(ctx context.Context, api client.Reader, kind Kind) error {
	filters := []client.MatchingFields{nil}
	if kind == Events {
		filters = c.EventFilters
	}
	for _, filter := range filters {
		to := c.destinations()[kind]
		// The client leaves the namespace out for a kind that has none.
		if err := api.List(ctx, to.list, client.InNamespace(c.Namespace), filter); err != nil {
			return err
		}
		if err := meta.EachListItem(to.list, to.add); err != nil {
			return err
		}
	}
	return nil
}

// A destination is an empty list of one kind, and the way to store its items.
type destination struct {
	list client.ObjectList
	add  func(runtime.Object) error
}

func into[T runtime.Object](objects *[]T, list client.ObjectList) destination {
	return destination{list, func(item runtime.Object) error {
		*objects = append(*objects, item.(T))
		return nil
	}}
}

func (c *Cluster) destinations() map[Kind]destination {
	return map[Kind]destination{
		Attachments:         into(&c.Attachments, &storagev1.VolumeAttachmentList{}),
		Claims:              into(&c.Claims, &corev1.PersistentVolumeClaimList{}),
		Classes:             into(&c.Classes, &storagev1.StorageClassList{}),
		ClusterRoleBindings: into(&c.ClusterRoleBindings, &rbacv1.ClusterRoleBindingList{}),
		Contents:            into(&c.Contents, &snapshotv1.VolumeSnapshotContentList{}),
		CSIDrivers:          into(&c.CSIDrivers, &storagev1.CSIDriverList{}),
		CSINodes:            into(&c.CSINodes, &storagev1.CSINodeList{}),
		DaemonSets:          into(&c.DaemonSets, &appsv1.DaemonSetList{}),
		Deployments:         into(&c.Deployments, &appsv1.DeploymentList{}),
		Events:              into(&c.Events, &corev1.EventList{}),
		Holds:               into(&c.Holds, &v1alpha1.VolumeHoldList{}),
		Namespaces:          into(&c.Namespaces, &corev1.NamespaceList{}),
		Nodes:               into(&c.Nodes, &corev1.NodeList{}),
		Pods:                into(&c.Pods, &corev1.PodList{}),
		PVs:                 into(&c.PVs, &corev1.PersistentVolumeList{}),
		Records:             into(&c.Records, &v1alpha1.VolumeRecordList{}),
		Rollouts:            into(&c.Rollouts, &v1alpha1.VolumeRolloutList{}),
		Sets:                into(&c.Sets, &appsv1.StatefulSetList{}),
		SnapshotClasses:     into(&c.SnapshotClasses, &snapshotv1.VolumeSnapshotClassList{}),
		Snapshots:           into(&c.Snapshots, &snapshotv1.VolumeSnapshotList{}),
		Swaps:               into(&c.Swaps, &v1alpha1.VolumeSwapList{}),
	}
}

// DropForeign leaves out the records and holds that were restored from another cluster. After an error it has left out none.
func (c *Cluster) DropForeign(ctx context.Context, api client.Reader) error {
	var system corev1.Namespace
	if err := api.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return err
	}
	c.Records = sift.Only(c.Records, func(r *v1alpha1.VolumeRecord) bool { return r.Spec.Cluster == string(system.UID) })
	c.Holds = sift.Only(c.Holds, func(h *v1alpha1.VolumeHold) bool { return h.Spec.Cluster == string(system.UID) })
	return nil
}

// Scope names what was read, for a sentence.
func (c *Cluster) Scope() string {
	if c.Namespace == "" {
		return "all namespaces"
	}
	return fmt.Sprintf("namespace %q", c.Namespace)
}
