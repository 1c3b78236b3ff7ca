//go:build api

package keep

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// TestKeep runs its cases at once, each in a world of its own, under one controller with the shipped role.
func TestKeep(t *testing.T) {
	cluster := rig.Must(fakenode.Start(fakenode.Options{}))(t)
	t.Cleanup(cluster.Stop)
	rig.OK(t, cluster.ApplyKustomize("../../deploy"))
	account := rig.Must(cluster.Account("csi-ordinal", controller.Name))(t)
	running := rig.Run(t, &controller.Options{}, "--kubeconfig="+account.Kubeconfig, "--recheck-interval=3s", "--auto-move-after=1s",
		"--probation=1s", "--driver-error-wait=1s")
	running.Await(func() error { _, err := running.Get("/readyz"); return err })

	var cases sync.WaitGroup
	for name, c := range map[string]struct {
		test   func(*scene)
		driver fakenode.Driver
	}{
		"a deleted set gets its disks back, by the set":       {test: setComesBack(retention.FromSet)},
		"a deleted set gets its disks back, by the namespace": {test: setComesBack(retention.FromNamespace)},
		"a deleted set gets its disks back, by the class":     {test: setComesBack(retention.FromClass)},
		"one claim is deleted under a running set":            {test: claimComesBack},
		"static pre-bound volumes come back":                  {test: staticVolumesComeBack},
		"a new namespace needs an admin's word":               {test: newNamespaceNeedsAllowing},
		"a volume that another PV has in use waits":           {test: importedVolumeIsNotGivenBack},
		"a volume that is too small waits":                    {test: smallVolumeWaits},
		"following its Event brings a small volume back":      {test: smallVolumeComesBack},
		"removing keep-for puts the policy back":              {test: policyComesBack},
		"expiry applies the original policy":                  {test: expiryAppliesPolicy},
		"a shared handle or folder is never deleted":          {test: sharedDataStays},
		"a PV that is deleted first is left behind":           {test: deletedPVIsLeftBehind},
		"expiry and purge wait for a swap":                    {test: swapHoldsExpiry},
		"a swap that is put back renews its volume":           {test: cancelledSwapRenews},
		"expiry and purge wait for a claim that names it":     {test: namingClaimHoldsExpiry},
		"a copy of a kept PV deletes nothing":                 {test: copyIsLeftBehind},
		"a longer keep-for always counts":                     {test: longerKeepForCounts},
		"an offer that is not taken is withdrawn":             {test: lostOfferIsWithdrawn},
		"auto-move leaves a pod that is Pending otherwise":    {test: otherPendingPodsStay, driver: fakenode.Driver{Immediate: true}},
		"auto-move keeps to spread constraints":               {test: spreadMemberMoves},
		"auto-move leaves a pod with a required affinity":     {test: attractedMemberStays},
		"auto-move frees a stranded member":                   {test: strandedMemberMoves},
		"auto-move tries five times":                          {test: failedMoveIsTriedAgain, driver: fakenode.Driver{RefusesOtherZone: true}},
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) { c.test(&scene{World: cluster.NewWorld(t, c.driver), t: t, cluster: cluster}) })
		})
	}
	cases.Wait()
}

type scene struct {
	*fakenode.World
	t       *testing.T
	cluster *fakenode.Cluster
}

// set takes our annotations as keys without their prefix, each followed by its value.
func (s *scene) set(replicas int32, annotations ...string) *appsv1.StatefulSet {
	set := s.Set("db", replicas, "data")
	set.Annotations = map[string]string{}
	for pair := range slices.Chunk(annotations, 2) {
		set.Annotations[v1alpha1.Group+"/"+pair[0]] = pair[1]
	}
	return set
}

func (s *scene) annotate(name string, object client.Object, key, value string) {
	s.t.Helper()
	rig.Eventually(s.t, func() error { return s.Get(name, object) })
	s.Change(object, func() { object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value})) })
}

func (s *scene) note(name string) *retention.Note {
	pv := &corev1.PersistentVolume{}
	rig.OK(s.t, s.Get(name, pv))
	return rig.Must(retention.Read(pv))(s.t)
}

// protected returns the PV of each member once keep-for has acted on it.
func (s *scene) protected(replicas int) (pvs []*corev1.PersistentVolume) {
	s.t.Helper()
	for ordinal := range replicas {
		_, pv := s.Bound(fmt.Sprint("data-db-", ordinal))
		rig.Eventually(s.t, func() error { return rig.Is("protected", s.note(pv.Name).Reusable(), true) })
		pvs = append(pvs, pv)
	}
	return pvs
}

func (s *scene) remove(name string, object client.Object) {
	s.t.Helper()
	rig.OK(s.t, s.Get(name, object))
	rig.OK(s.t, s.API.Delete(s.t.Context(), object))
}

// removeSet deletes the set first, so that its annotations are gone before its claims are.
func (s *scene) removeSet() {
	s.t.Helper()
	s.remove("db", &appsv1.StatefulSet{})
	s.awaitNone(&corev1.PodList{})
	rig.OK(s.t, s.API.DeleteAllOf(s.t.Context(), &corev1.PersistentVolumeClaim{}, client.InNamespace(s.Namespace)))
	s.awaitNone(&corev1.PersistentVolumeClaimList{})
}

func (s *scene) awaitNone(list client.ObjectList) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		return errors.Join(s.API.List(s.t.Context(), list, client.InNamespace(s.Namespace)), rig.Is("objects left", meta.LenList(list), 0))
	})
}

func (s *scene) awaitState(pv string, want v1alpha1.State) *v1alpha1.VolumeRecord {
	s.t.Helper()
	record := &v1alpha1.VolumeRecord{}
	rig.Eventually(s.t, func() error { return errors.Join(s.Get(pv, record), rig.Is("state", record.Status.State, want)) })
	return record
}

// runOut ends a kept volume's time.
func (s *scene) runOut(pv *corev1.PersistentVolume) {
	s.t.Helper()
	s.leave(pv, 0)
}

// leave gives a kept volume this much more time.
func (s *scene) leave(pv *corev1.PersistentVolume, left time.Duration) {
	s.t.Helper()
	s.awaitState(pv.Name, v1alpha1.Kept)
	s.Change(pv, func() {
		note := rig.Must(retention.Read(pv))(s.t)
		note.Until = new(metav1.NewTime(time.Now().Add(left)))
		note.Write(pv)
	})
}

// staysFor checks that neither its expiry nor a purge deletes pv, and that both give this cause.
func (s *scene) staysFor(pv *corev1.PersistentVolume, cause string) {
	s.t.Helper()
	s.awaitEvent("default", pv.Name, "ExpiryBlocked", cause)
	s.answers(pv, cause)
	rig.OK(s.t, rig.Is("still kept", s.note(pv.Name).Kept() && s.exists(pv), true))
}

// getsItsTimeAgain is for a volume with a keep-for of an hour, whose time ran out while something waited for it.
func (s *scene) getsItsTimeAgain(pv *corev1.PersistentVolume) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		note := s.note(pv.Name)
		return rig.Is("kept for about an hour more", note.Kept() && time.Until(note.Until.Time).Round(10*time.Minute) == time.Hour, true)
	})
	rig.OK(s.t, rig.Is("the disk exists", s.exists(pv), true))
}

func (s *scene) exists(pv *corev1.PersistentVolume) bool {
	_, exists := s.Volumes()[pv.Spec.CSI.VolumeHandle]
	return exists
}

// awaitEvent takes the namespace "default" for a cluster-scoped object.
func (s *scene) awaitEvent(namespace, object, reason, text string) {
	s.t.Helper()
	rig.Eventually(s.t, func() error { return s.hasEvent(namespace, object, reason, text) })
}

func (s *scene) hasEvent(namespace, object, reason, text string) error {
	var events corev1.EventList
	rig.OK(s.t, s.API.List(s.t.Context(), &events, client.InNamespace(namespace), client.MatchingFields{"involvedObject.name": object, "reason": reason}))
	return rig.Is(fmt.Sprintf("%s has %s with %q", object, reason, text), slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, text) }), true)
}

// hasAllWrites checks that the member runs on pv, with every write that it ever acknowledged.
func (s *scene) hasAllWrites(ordinal int, pv *corev1.PersistentVolume) {
	s.t.Helper()
	claim := fmt.Sprint("data-db-", ordinal)
	s.AwaitReady(fmt.Sprint("db-", ordinal))
	_, now := s.Bound(claim)
	want := s.Acknowledged(claim)
	got := s.Volume(claim).Writes
	rig.OK(s.t, errors.Join(rig.Is("the PV", now.Name, pv.Name), rig.Is("has every write", len(got) >= len(want) && slices.Equal(got[:len(want)], want), true)))
}

// purge asks for it, and returns the controller's answer.
func (s *scene) purge(pv *corev1.PersistentVolume) string {
	s.t.Helper()
	record := &v1alpha1.VolumeRecord{}
	s.annotate(pv.Name, record, v1alpha1.PurgeAnnotation, string(pv.UID))
	rig.Eventually(s.t, func() error {
		record = &v1alpha1.VolumeRecord{}
		return errors.Join(s.Get(pv.Name, record), rig.Is("the request", record.Annotations[v1alpha1.PurgeAnnotation], ""))
	})
	for _, entry := range slices.Backward(record.Status.Timeline) {
		if strings.HasPrefix(entry.Reason, "Purge") {
			return entry.Reason + ": " + entry.Message
		}
	}
	return "no answer"
}
