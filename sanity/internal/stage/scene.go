package stage

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// Scene is one test's world, with a set named db.
type Scene struct {
	*fakenode.World
	// DB is not created at first, so that the test can change it before it calls Run.
	DB *appsv1.StatefulSet

	t     testing.TB
	swaps int

	mu     sync.Mutex
	relay  Relay
	writes []Write
}

// NewScene has a Parallel set with the template "data". If the test fails, it prints what the controller did there.
func (c *Cluster) NewScene(t testing.TB, driver fakenode.Driver, replicas int32) *Scene {
	t.Helper()
	s := &Scene{World: c.NewWorld(t, driver), t: t}
	s.DB = s.Set("db", replicas, "data")
	s.DB.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scenes[s.Namespace] = s
	t.Cleanup(func() {
		s.Thaw()
		if t.Failed() {
			objects, _ := c.Kubectl("get", "volumeswaps,pods,pvc,events", "--namespace", s.Namespace, "--output=wide")
			writes := s.Written()
			t.Logf("%s\nthe controller's writes: %q\nits log:\n%s", objects, writes[:min(len(writes), 100)], c.logOf(s.Namespace))
		}
	})
	return s
}

// Meta names an object in the scene's namespace.
func (s *Scene) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
}

// Delete deletes object, or ends the test.
func (s *Scene) Delete(object client.Object, options ...client.DeleteOption) {
	s.t.Helper()
	rig.OK(s.t, s.API.Delete(s.t.Context(), object, options...))
}

// List reads a kind in the scene's namespace.
func (s *Scene) List(into client.ObjectList, options ...client.ListOption) {
	s.t.Helper()
	rig.OK(s.t, s.API.List(s.t.Context(), into, append(options, client.InNamespace(s.Namespace))...))
}

// AwaitGone waits until no object of this kind has the name.
func (s *Scene) AwaitGone(name string, kind client.Object) {
	s.t.Helper()
	eventually(s.t, func() error {
		if err := s.Refresh(name, kind); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%T %q is still there, with the finalizers %q", kind, name, kind.GetFinalizers())
	})
}

// Scale changes the set's replicas.
func (s *Scene) Scale(replicas int32) {
	s.t.Helper()
	s.Change(s.DB, func() { s.DB.Spec.Replicas = &replicas })
}

// ClaimsOf names the claims of these members.
func (s *Scene) ClaimsOf(ordinals ...int32) []string {
	var names []string
	for _, ordinal := range ordinals {
		for _, template := range s.DB.Spec.VolumeClaimTemplates {
			names = append(names, fmt.Sprint(template.Name, "-db-", ordinal))
		}
	}
	return names
}

// Snapshot takes the snapshot "safe" of these members. It returns each claim's contents, once the claim has newer writes.
func (s *Scene) Snapshot(ordinals ...int32) map[string][]fakenode.Write {
	s.t.Helper()
	contents := map[string][]fakenode.Write{}
	for _, ordinal := range ordinals {
		for _, claim := range s.ClaimsOf(ordinal) {
			template, _, _ := strings.Cut(claim, "-")
			contents[claim] = s.TakeSnapshot("safe-"+claim, claim, map[string]string{
				v1alpha1.SnapshotLabel: "safe", v1alpha1.SetLabel: "db", v1alpha1.TemplateLabel: template, v1alpha1.OrdinalLabel: strconv.Itoa(int(ordinal)),
			}).Writes
		}
	}
	for claim, writes := range contents {
		s.AwaitWriteAfter(claim, writes[len(writes)-1])
	}
	return contents
}

// AwaitWriteAfter waits until claim has acknowledged a later write than last.
func (s *Scene) AwaitWriteAfter(claim string, last fakenode.Write) {
	s.t.Helper()
	eventually(s.t, func() error { return rig.Is("a newer write to "+claim, len(s.Acknowledged(claim)) > last.Number, true) })
}

// NewSwap is a swap of these members' present claims. It is not created yet.
func (s *Scene) NewSwap(from v1alpha1.SwapSource, ordinals ...int32) *v1alpha1.VolumeSwap {
	s.t.Helper()
	s.swaps++
	swap := &v1alpha1.VolumeSwap{
		ObjectMeta: s.Meta(fmt.Sprint("swap-", s.swaps)),
		Spec:       v1alpha1.SwapSpec{StatefulSet: "db", Ordinals: ordinals, From: from, Replaces: map[string]types.UID{}},
	}
	for _, name := range s.ClaimsOf(ordinals...) {
		claim := &corev1.PersistentVolumeClaim{}
		rig.OK(s.t, s.Get(name, claim))
		swap.Spec.Replaces[name] = claim.UID
	}
	return swap
}

var otherZone = map[string]string{"a": "b", "b": "c", "c": "a"}

// NewMove is a swap that takes one member's data to another zone, which it returns.
func (s *Scene) NewMove(ordinal int32) (*v1alpha1.VolumeSwap, string) {
	s.t.Helper()
	swap, zone := s.NewSwap(v1alpha1.SwapSource{Current: true}, ordinal), otherZone[s.Volume(s.ClaimsOf(ordinal)[0]).Zone]
	swap.Spec.To = &v1alpha1.Destination{Zone: zone}
	return swap, zone
}
