// Package check tells how csi-ordinal stands in a cluster. Read does all of the I/O.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// A Cluster is what could be read of one.
type Cluster struct {
	namespaces map[string]*corev1.Namespace
	nodes      map[string]*corev1.Node
	csiDrivers map[string]*storagev1.CSIDriver
	volumes    map[string]*corev1.PersistentVolume
	claims     []*corev1.PersistentVolumeClaim
	csiNodes   []*storagev1.CSINode
	classes    []*snapshotv1.VolumeSnapshotClass
	pods       []*corev1.Pod
	sets       []*appsv1.StatefulSet
	events     []*corev1.Event
	holds      []*v1alpha1.VolumeHold
	records    []*v1alpha1.VolumeRecord
	swaps      []*v1alpha1.VolumeSwap
	workloads  []workload
	parts      []part
	grants     []grant
	fencing    fencing

	claimByName map[types.NamespacedName]*corev1.PersistentVolumeClaim
	driverPods  []*driverPod
	unread      []unread
}

// unread is a kind that could not be read. A finding must not rest on the absence of such objects.
type unread struct{ kind, reason string }

// Read fails only if it cannot reach the cluster. A kind that it cannot read becomes a finding.
func Read(ctx context.Context, config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // it asks for one thing at a time
	client, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	system, err := kube.For[corev1.Namespace](client).Get(ctx, "", metav1.NamespaceSystem)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("reach the cluster: %w", err)
	}
	c := &Cluster{}
	r := reader{c, client}
	c.namespaces = byName(all[corev1.Namespace](ctx, r, "namespaces", nil))
	c.nodes = byName(all[corev1.Node](ctx, r, "nodes", nil))
	c.csiDrivers = byName(all[storagev1.CSIDriver](ctx, r, "csidrivers", nil))
	c.volumes = byName(all[corev1.PersistentVolume](ctx, r, "persistentvolumes", nil))
	c.claims = all[corev1.PersistentVolumeClaim](ctx, r, "persistentvolumeclaims", nil)
	c.csiNodes = all[storagev1.CSINode](ctx, r, "csinodes", nil)
	c.classes = all[snapshotv1.VolumeSnapshotClass](ctx, r, "volumesnapshotclasses", nil)
	c.holds = all[v1alpha1.VolumeHold](ctx, r, "volumeholds", nil)
	c.records = all[v1alpha1.VolumeRecord](ctx, r, "volumerecords", nil)
	c.swaps = all[v1alpha1.VolumeSwap](ctx, r, "volumeswaps", nil)
	c.pods = slices.DeleteFunc(all[corev1.Pod](ctx, r, "pods", nil), lifecycle.PodEnded)
	for _, reason := range []reasons.Reason{reasons.WouldRefuse, reasons.SecondMount, reasons.WouldPlace, reasons.SweepOff} {
		c.events = append(c.events, all[corev1.Event](ctx, r, "events", fields.Set{"reason": string(reason)})...)
	}
	r.readWorkloads(ctx)
	c.fencing = readFencing(ctx, config)
	if err := c.readInstallation(ctx, config); err != nil {
		return nil, err
	}
	if system != nil {
		c.holds = slices.DeleteFunc(c.holds, func(h *v1alpha1.VolumeHold) bool { return h.Spec.Cluster != string(system.UID) })
		c.records = slices.DeleteFunc(c.records, func(r *v1alpha1.VolumeRecord) bool { return r.Spec.Cluster != string(system.UID) })
	}
	c.claimByName = map[types.NamespacedName]*corev1.PersistentVolumeClaim{}
	for _, claim := range c.claims {
		c.claimByName[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = claim
	}
	c.findDriverPods()
	return c, nil
}

type reader struct {
	*Cluster
	client *kube.Client
}

// all lists a kind in every namespace. A kind that is not installed has no objects.
func all[T any, P kube.Object[T]](ctx context.Context, r reader, kind string, with fields.Set) []*T {
	objects, err := kube.For[T, P](r.client).List(ctx, kube.Filter{Fields: with})
	if !errors.Is(err, kube.ErrNotInstalled) {
		r.note(kind, err)
	}
	return objects
}

func byName[P metav1.Object](objects []P) map[string]P {
	named := make(map[string]P, len(objects))
	for _, object := range objects {
		named[object.GetName()] = object
	}
	return named
}

// note keeps the first error of each kind.
func (c *Cluster) note(kind string, err error) {
	switch {
	case err == nil || !c.knows(kind):
	case apierrors.IsForbidden(err):
		c.unread = append(c.unread, unread{kind, "this account may not; run check as one that can read them cluster-wide"})
	default:
		c.unread = append(c.unread, unread{kind, err.Error()})
	}
}

func (c *Cluster) knows(kinds ...string) bool {
	return !slices.ContainsFunc(c.unread, func(u unread) bool { return slices.Contains(kinds, u.kind) })
}

// gaps is a section on what could not be read, if there is any such thing.
func (c *Cluster) gaps() []*section {
	if len(c.unread) == 0 {
		return nil
	}
	var reasons []string
	kinds := map[string][]string{}
	for _, u := range c.unread {
		if kinds[u.reason] = append(kinds[u.reason], u.kind); len(kinds[u.reason]) == 1 {
			reasons = append(reasons, u.reason)
		}
	}
	s := &section{title: "Not checked"}
	for _, reason := range reasons {
		s.add(problem, "Could not read "+join(kinds[reason])+": "+reason+".")
	}
	return []*section{s}
}
