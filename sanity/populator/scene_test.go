//go:build api

package populator

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

const claimName = "data-db-0"

var cluster *stage.Cluster

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	if cluster, err = stage.Start(stage.Options{Deploy: "../../deploy"}); err != nil {
		return err
	}
	defer cluster.Stop()
	m.Run()
	return nil
}

// scenario is one test's steps, on a driver of its own.
type scenario struct {
	driver fakenode.Driver
	steps  func(*scene)
}

// play runs scenarios side by side under one controller, and returns once all have ended.
func play(t *testing.T, scenarios map[string]scenario) {
	t.Cleanup(rig.Must(cluster.StartController("--recheck-interval=2s"))(t))
	var running sync.WaitGroup
	for name, one := range scenarios {
		running.Go(func() { t.Run(name, func(t *testing.T) { one.steps(newScene(t, one.driver)) }) })
	}
	running.Wait()
}

// scene has the set db, of one member, whose template asks for the populator. The set is not created yet.
type scene struct {
	*stage.Scene
	t *testing.T
}

func newScene(t *testing.T, driver fakenode.Driver) *scene {
	t.Helper()
	s := &scene{Scene: cluster.NewScene(t, driver, 1), t: t}
	fakenode.Populated(s.DB)
	return s
}

// annotate takes our annotations without their prefix, each followed by its value.
func annotate(set *appsv1.StatefulSet, pairs ...string) *appsv1.StatefulSet {
	set.Annotations = map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		set.Annotations[v1alpha1.Group+"/"+pair[0]] = pair[1]
	}
	return set
}

// removeSet deletes the set and then its claims, and returns a copy that can be created again.
func (s *scene) removeSet() *appsv1.StatefulSet {
	s.t.Helper()
	s.Delete(s.DB)
	for ordinal := range *s.DB.Spec.Replicas {
		s.AwaitGone(fmt.Sprint("db-", ordinal), &corev1.Pod{})
		for _, name := range s.ClaimsOf(ordinal) {
			s.deleteClaim(name)
		}
	}
	s.DB = &appsv1.StatefulSet{ObjectMeta: s.Meta("db"), Spec: s.DB.Spec}
	return s.DB
}

func (s *scene) deleteClaim(name string) {
	s.t.Helper()
	s.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: s.Meta(name)})
	s.AwaitGone(name, &corev1.PersistentVolumeClaim{})
}

// claim is like one of the set's, for a test that has no use for a pod. It is not created yet.
func (s *scene) claim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: s.Meta(name), Spec: *s.DB.Spec.VolumeClaimTemplates[0].Spec.DeepCopy()}
}

// useClass gives the set's template a new class, which is like the world's until edit changes it.
func (s *scene) useClass(edit func(*storagev1.StorageClass)) {
	s.t.Helper()
	class := &storagev1.StorageClass{}
	rig.OK(s.t, s.Get(s.Namespace, class))
	class.Name, class.ResourceVersion = s.Namespace+"-other", ""
	edit(class)
	s.Create(class)
	s.DB.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = &class.Name
}

// idlePV is an Available PV of the class, with somebody's data and the policy Delete.
func (s *scene) idlePV() *corev1.PersistentVolume {
	s.t.Helper()
	pv := rig.PV(s.Namespace+"-idle", s.Driver, "idle", nil, corev1.ReadWriteOnce)
	pv.Annotations = map[string]string{"pv.kubernetes.io/provisioned-by": s.Driver}
	pv.Spec.StorageClassName, pv.Spec.NodeAffinity = s.Namespace, rig.Affinity("a")
	pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	s.AddVolume(fakenode.Disk{ID: "idle", Zone: "a"})
	return pv
}

func (s *scene) awaitPhase(pv *corev1.PersistentVolume, phase corev1.PersistentVolumePhase) {
	s.t.Helper()
	fakenode.Eventually(s.t, func() error {
		return errors.Join(s.Get(pv.Name, pv), rig.Is("the phase of "+pv.Name, pv.Status.Phase, phase))
	})
}

func (s *scene) scratches() []corev1.PersistentVolumeClaim {
	s.t.Helper()
	var all corev1.PersistentVolumeClaimList
	s.List(&all, client.HasLabels{v1alpha1.PopulatesLabel})
	return all.Items
}

func (s *scene) awaitScratch() *corev1.PersistentVolumeClaim {
	s.t.Helper()
	var found []corev1.PersistentVolumeClaim
	fakenode.Eventually(s.t, func() error {
		found = s.scratches()
		return rig.Is("the scratch claims", len(found), 1)
	})
	return &found[0]
}

func (s *scene) events(claim, reason string) []string {
	s.t.Helper()
	var all corev1.EventList
	s.List(&all, client.MatchingFields{"involvedObject.name": claim, "reason": reason})
	var messages []string
	for _, event := range all.Items {
		messages = append(messages, event.Message)
	}
	return messages
}

func (s *scene) awaitEvent(claim, reason, text string) {
	s.t.Helper()
	fakenode.Eventually(s.t, func() error {
		if messages := s.events(claim, reason); !strings.Contains(strings.Join(messages, "\n"), text) {
			return fmt.Errorf("%s has no %s Event with %q, but %q", claim, reason, text, messages)
		}
		return nil
	})
}

func (s *scene) wantPending(name string) {
	s.t.Helper()
	claim := &corev1.PersistentVolumeClaim{}
	rig.OK(s.t, errors.Join(s.Get(name, claim), rig.Is("the volume of "+name, claim.Spec.VolumeName, "")))
}

// wantOnly waits until the backend has just the volumes of these claims and those other IDs, and nothing of the populator's is left.
func (s *scene) wantOnly(claims []string, others ...string) {
	s.t.Helper()
	for _, name := range claims {
		others = append(others, s.Volume(name).ID)
	}
	slices.Sort(others)
	fakenode.Eventually(s.t, func() error {
		var requests v1alpha1.VolumeRecordList
		rig.OK(s.t, s.API.List(s.t.Context(), &requests, client.MatchingFields{"spec.claim.namespace": s.Namespace}))
		requests.Items = slices.DeleteFunc(requests.Items, func(r v1alpha1.VolumeRecord) bool { return !strings.HasPrefix(r.Name, "populate-") })
		return errors.Join(
			rig.Is("the scratch claims", len(s.scratches()), 0), rig.Is("the requests", len(requests.Items), 0),
			rig.Is("the backend's volumes", fmt.Sprint(slices.Sorted(maps.Keys(s.Volumes()))), fmt.Sprint(others)))
	})
}
