//go:build api && full

package swap

import (
	"fmt"
	"slices"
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
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

// The sources that most tests use.
var (
	fromSafe    = v1alpha1.SwapSource{Snapshot: "safe"}
	fromCurrent = v1alpha1.SwapSource{Current: true}
	fromEmpty   = v1alpha1.SwapSource{Empty: true}
)

// scene is one test's world, with a set named db.
type scene struct {
	*fakenode.World
	t       *testing.T
	cluster *cluster
	set     *appsv1.StatefulSet
	swaps   int

	mu     sync.Mutex
	rule   func(write) verdict
	writes []write
}

// newScene has a set that is not created yet, so that the test can change it before it calls run.
func newScene(t *testing.T, driver fakenode.Driver, replicas int32) *scene {
	t.Helper()
	t.Parallel()
	return shared.newScene(t, driver, replicas)
}

func (c *cluster) newScene(t *testing.T, driver fakenode.Driver, replicas int32) *scene {
	t.Helper()
	s := &scene{World: c.NewWorld(t, driver), t: t, cluster: c}
	s.set = s.Set("db", replicas, "data")
	s.set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	c.gate.scenes[s.Namespace] = s
	t.Cleanup(func() {
		s.intercept(func(write) verdict { return pass })
		if t.Failed() {
			objects, _ := c.Kubectl("get", "volumeswaps,pods,pvc,events", "--namespace", s.Namespace, "--output=wide")
			writes := s.written()
			t.Logf("%s\nthe controller's writes: %q\nits log:\n%s", objects, writes[:min(len(writes), 100)], c.logOf(s.Namespace))
		}
	})
	return s
}

func (s *scene) run() *scene {
	s.t.Helper()
	s.Run(s.set)
	return s
}

// intercept has rule judge the controller's writes in this scene, one at a time. It must not end the test.
func (s *scene) intercept(rule func(write) verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rule = rule
}

func (s *scene) judge(w write) verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	outcome := pass
	if s.rule != nil {
		outcome = s.rule(w)
	}
	if outcome != refuse {
		s.writes = append(s.writes, w)
	}
	return outcome
}

// written lists the controller's writes in this scene that reached the API server.
func (s *scene) written() []write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
}

func (s *scene) delete(object client.Object, options ...client.DeleteOption) {
	s.t.Helper()
	rig.OK(s.t, s.API.Delete(s.t.Context(), object, options...))
}

func (s *scene) list(into client.ObjectList, options ...client.ListOption) {
	s.t.Helper()
	rig.OK(s.t, s.API.List(s.t.Context(), into, append(options, client.InNamespace(s.Namespace))...))
}

func (s *scene) awaitGone(name string, kind client.Object) {
	s.t.Helper()
	eventually(s.t, func() error {
		if err := s.Get(name, kind); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%T %q is still there, with the finalizers %q", kind, name, kind.GetFinalizers())
	})
}

func (s *scene) scale(replicas int32) {
	s.t.Helper()
	s.Change(s.set, func() { s.set.Spec.Replicas = &replicas })
}

// claimsOf names the claims of these members.
func (s *scene) claimsOf(ordinals ...int32) []string {
	var names []string
	for _, ordinal := range ordinals {
		for _, template := range s.set.Spec.VolumeClaimTemplates {
			names = append(names, fmt.Sprint(template.Name, "-db-", ordinal))
		}
	}
	return names
}

// snapshot takes the snapshot "safe" of these members. It returns each claim's contents, once the claim has newer writes.
func (s *scene) snapshot(ordinals ...int32) map[string][]fakenode.Write {
	s.t.Helper()
	contents := map[string][]fakenode.Write{}
	for _, ordinal := range ordinals {
		for _, claim := range s.claimsOf(ordinal) {
			template, _, _ := strings.Cut(claim, "-")
			contents[claim] = s.TakeSnapshot("safe-"+claim, claim, map[string]string{
				v1alpha1.SnapshotLabel: "safe", v1alpha1.SetLabel: "db", v1alpha1.TemplateLabel: template, v1alpha1.OrdinalLabel: strconv.Itoa(int(ordinal)),
			}).Writes
		}
	}
	for claim, writes := range contents {
		s.awaitWriteAfter(claim, writes[len(writes)-1])
	}
	return contents
}

func (s *scene) awaitWriteAfter(claim string, last fakenode.Write) {
	s.t.Helper()
	eventually(s.t, func() error { return rig.Is("a newer write to "+claim, len(s.Acknowledged(claim)) > last.Number, true) })
}

// newSwap is a swap of these members' present claims. It is not created yet.
func (s *scene) newSwap(from v1alpha1.SwapSource, ordinals ...int32) *v1alpha1.VolumeSwap {
	s.t.Helper()
	s.swaps++
	swap := &v1alpha1.VolumeSwap{
		ObjectMeta: s.meta(fmt.Sprint("swap-", s.swaps)),
		Spec:       v1alpha1.SwapSpec{StatefulSet: "db", Ordinals: ordinals, From: from, Replaces: map[string]types.UID{}},
	}
	for _, name := range s.claimsOf(ordinals...) {
		claim := &corev1.PersistentVolumeClaim{}
		rig.OK(s.t, s.Get(name, claim))
		swap.Spec.Replaces[name] = claim.UID
	}
	return swap
}

// newMove is a swap that takes one member's data to another zone, which it returns.
func (s *scene) newMove(ordinal int32) (*v1alpha1.VolumeSwap, string) {
	s.t.Helper()
	swap, zone := s.newSwap(fromCurrent, ordinal), map[string]string{"a": "b", "b": "c", "c": "a"}[s.Volume(s.claimsOf(ordinal)[0]).Zone]
	swap.Spec.To = &v1alpha1.Destination{Zone: zone}
	return swap, zone
}
