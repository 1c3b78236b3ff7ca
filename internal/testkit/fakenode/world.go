package fakenode

import (
	"fmt"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// worldLabel has, on a Node, the name of its world.
const worldLabel = "fakenode.example/world"

// zones each start with one node.
var zones = []string{"a", "b", "c"}

// World is one test's namespace, driver, nodes and backend. It stands still once the test has ended.
type World struct {
	*backend
	// API is an administrator's client, with no cache.
	API client.WithWatch
	// Namespace is also the name of the StorageClass and of the driver's default VolumeSnapshotClass.
	Namespace string
	// Driver is the driver's name.
	Driver string

	t        testing.TB
	cluster  *Cluster
	attached attachments
}

// NewWorld has a node in each of the zones a, b and c. The test fails if a volume is deleted
// or overwritten while it is mounted, or is mounted on two nodes, or if a member starts on an unfinished copy.
func (c *Cluster) NewWorld(t testing.TB, driver Driver) *World {
	t.Helper()
	c.mu.Lock()
	name := fmt.Sprint("world-", len(c.worlds)+1)
	w := &World{backend: newBackend(driver), API: c.API, Namespace: name, Driver: name + ".example", t: t, cluster: c}
	if driver.InTree {
		w.Driver = migratedDriver
		t.Cleanup(w.freeDriverName)
	}
	c.worlds = append(c.worlds, w)
	c.mu.Unlock()

	w.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, driver.csiDriver(w.Driver), driver.class(name, w.Driver))
	if !c.options.NoSnapshotCRDs {
		w.Create(&snapshotv1.VolumeSnapshotClass{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"snapshot.storage.kubernetes.io/is-default-class": "true"}},
			Driver:     w.Driver, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete,
		})
	}
	for _, zone := range zones {
		w.AddNode(zone, zone)
	}
	t.Cleanup(func() {
		for _, harm := range w.Harms() {
			t.Error(harm)
		}
	})
	return w
}

// Node is the full name of one of the world's nodes. The first three are named after their zones.
func (w *World) Node(name string) string { return w.Namespace + "-" + name }

// AddNode adds a node that stays Ready and runs the driver.
func (w *World) AddNode(name, zone string) {
	w.t.Helper()
	node, registered := rig.NodeIn(w.Node(name), zone, w.Driver)
	node.Labels[worldLabel], node.Labels[corev1.LabelTopologyZone] = w.Namespace, zone
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourcePods: resource.MustParse("110"), corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"),
	}
	node.Status.Capacity = node.Status.Allocatable
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	w.Create(node, registered)
}

// AddClass adds a StorageClass like the world's first, and returns its full name.
func (w *World) AddClass(name string) string {
	w.t.Helper()
	class := w.quirks.class(w.Namespace+"-"+name, w.Driver)
	w.Create(class)
	return class.Name
}

// Cordon keeps new pods off a node, given by its full name.
func (w *World) Cordon(name string) {
	w.t.Helper()
	w.setCordon(name, true)
}

// CordonZones keeps new pods off the three nodes that the world began with.
func (w *World) CordonZones() {
	w.t.Helper()
	for _, zone := range zones {
		w.setCordon(w.Node(zone), true)
	}
}

// UncordonZones undoes CordonZones.
func (w *World) UncordonZones() {
	w.t.Helper()
	for _, zone := range zones {
		w.setCordon(w.Node(zone), false)
	}
}

func (w *World) setCordon(name string, cordoned bool) {
	w.t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	w.Change(node, func() { node.Spec.Unschedulable = cordoned })
}

// Create stores objects, or ends the test.
func (w *World) Create(objects ...client.Object) {
	w.t.Helper()
	for _, object := range objects {
		object.SetUID("")
		rig.OK(w.t, w.API.Create(w.t.Context(), object))
	}
}

// Get reads the object of this name, from the world's namespace if its kind has namespaces.
func (w *World) Get(name string, into client.Object) error {
	return w.API.Get(w.t.Context(), client.ObjectKey{Namespace: w.Namespace, Name: name}, into)
}

// Refresh is Get for polling with one object. It asks the API server only if the cache has another version than into.
func (w *World) Refresh(name string, into client.Object) error {
	cached, _ := into.DeepCopyObject().(client.Object)
	if w.cluster.cache.Get(w.t.Context(), w.key(name), cached) == nil && cached.GetResourceVersion() == into.GetResourceVersion() {
		return nil
	}
	return w.Get(name, into)
}

// Change reads object, calls edit and stores it, again if somebody else came between.
func (w *World) Change(object client.Object, edit func()) {
	w.t.Helper()
	rig.OK(w.t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := w.Get(object.GetName(), object); err != nil {
			return err
		}
		edit()
		return w.API.Update(w.t.Context(), object)
	}))
}
