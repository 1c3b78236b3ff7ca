//go:build api && full

package swap

import (
	"errors"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// budget makes a disruption budget, and returns once it counts this many healthy members.
func (s *scene) budget(maxUnavailable, healthy int32) {
	s.t.Helper()
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: s.Meta("careful"), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: s.DB.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
	}}
	s.Create(budget)
	eventually(s.t, func() error {
		return errors.Join(s.Get(budget.Name, budget), rig.Is("expected", budget.Status.ExpectedPods, *s.DB.Spec.Replicas), rig.Is("healthy", budget.Status.CurrentHealthy, healthy))
	})
}

func (s *scene) quota(name corev1.ResourceName, hard string) {
	s.t.Helper()
	quota := &corev1.ResourceQuota{ObjectMeta: s.Meta("tight"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{name: resource.MustParse(hard)}}}
	s.Create(quota)
	eventually(s.t, func() error {
		return errors.Join(s.Get(quota.Name, quota), rig.Is("counts", len(quota.Status.Used), 1))
	})
}

func TestMoveThatCannotWorkNamesCauseAndStopsNobody(t *testing.T) {
	t.Parallel()
	type move = *v1alpha1.VolumeSwap
	for name, test := range map[string]struct {
		driver  fakenode.Driver
		arrange func(*scene, move)
		says    []string
	}{
		"driver refuses the zone": {driver: fakenode.Driver{RefusesOtherZone: true}, says: []string{"cannot be restored in zone"}},
		"driver stays in zone":    {driver: fakenode.Driver{StaysInZone: true}, says: []string{"though it was asked for the zone"}},
		"driver has no snapshots": {driver: fakenode.Driver{NoSnapshots: true}, says: []string{"this driver has no snapshots"}},
		"no snapshot class": {says: []string{"VolumeSnapshotClass"}, arrange: func(s *scene, _ move) {
			s.Delete(&snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}})
		}},
		"zone with no node":  {says: []string{"nowhere"}, arrange: func(_ *scene, m move) { m.Spec.To.Zone = "nowhere" }},
		"zone is cordoned":   {says: []string{"has no node that can take db-0"}, arrange: func(s *scene, m move) { s.Cordon(s.Node(m.Spec.To.Zone)) }},
		"zone is full":       {driver: fakenode.Driver{Immediate: true, FullZone: "b"}, says: []string{"room"}},
		"disruption budget":  {says: []string{"DisruptionBudget", "careful"}, arrange: func(s *scene, _ move) { s.budget(0, 1) }},
		"quota of claims":    {says: []string{"tight"}, arrange: func(s *scene, _ move) { s.quota(corev1.ResourcePersistentVolumeClaims, "1") }},
		"quota of storage":   {says: []string{"tight"}, arrange: func(s *scene, _ move) { s.quota(corev1.ResourceRequestsStorage, "1500Mi") }},
		"over quota already": {says: []string{"tight", "could not be created in namespace"}, arrange: func(s *scene, _ move) { s.quota(corev1.ResourceRequestsStorage, "500Mi") }},
		"deadline, snapshot": {says: []string{"Deadline"}, arrange: func(s *scene, m move) { s.Hold(fakenode.Snapshotting); m.Spec.Deadline = "3s" }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, test.driver, 1).run()
			before := s.State()
			move, _ := s.NewMove(0)
			if test.arrange != nil {
				test.arrange(s, move)
			}
			s.Fails(move, test.says...)
			s.WantUntouched(before)
			s.WantEveryWrite("data-db-0")
		})
	}
}

func TestMoveFitsQuotaWithRoomForOneCopy(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	s.quota(corev1.ResourcePersistentVolumeClaims, "2")
	move, _ := s.NewMove(0)
	s.Succeeds(move)
	s.WantEveryWrite("data-db-0")
}

func TestNobodyStopsWhileUnfinishedSnapshotHoldsClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before := s.State()
	s.Hold(fakenode.Snapshotting)
	stuck := &snapshotv1.VolumeSnapshot{ObjectMeta: s.Meta("stuck")}
	stuck.Spec.Source.PersistentVolumeClaimName = new("data-db-0")
	s.Create(stuck)
	eventually(t, func() error { return rig.Is("snapshots", len(s.Snapshots()), 1) })
	swap := s.NewSwap(fromEmpty, 0)
	s.Create(swap)
	s.Await(swap, "word of the snapshot", func() bool { return strings.Contains(swap.Outcome().Message, "delete any that has failed") })
	s.WantStopped(before)
	s.Delete(stuck)
	s.AwaitSuccess(swap)
	s.WantSwapped(before, 0)
}

// passDeadline moves the stored deadline into the past, so that it passes at the step that the swap is held at.
func (s *scene) passDeadline(swap *v1alpha1.VolumeSwap) {
	s.t.Helper()
	rig.OK(s.t, s.API.Status().Patch(s.t.Context(), swap, client.RawPatch(types.MergePatchType, []byte(`{"status": {"deadline": "2000-01-01T00:00:00Z"}}`))))
	s.Await(swap, "a failure", func() bool { return swap.Status.Failure != nil })
}

func TestVolumeThatComesAfterDeadlineIsDeleted(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before := s.State()
	finish := s.Hold(fakenode.Provisioning)
	swap := s.NewSwap(fromEmpty, 0)
	s.Create(swap)
	s.Await(swap, "a new volume", func() bool { return len(s.Volumes()) == 2 })
	s.passDeadline(swap)
	finish()
	s.AwaitFailure(swap, "Deadline")
	s.WantUntouched(before)
}

func TestDeadlineAfterStopBringsMemberBack(t *testing.T) {
	t.Parallel()
	for step, work := range map[v1alpha1.Step]fakenode.Work{v1alpha1.StepStop: fakenode.Stopping, v1alpha1.StepCopy: fakenode.Snapshotting} {
		t.Run(string(step), func(t *testing.T) {
			s := newScene(t, fakenode.Driver{}, 1).run()
			before := s.State()
			move, _ := s.NewMove(0)
			s.Freeze(move, s.at(place{v1alpha1.StepStop, 0}))
			finish := s.Hold(work)
			s.Thaw()
			s.AwaitStep(move, step)
			s.awaitTerminating("db-0")
			s.passDeadline(move)
			finish()
			s.AwaitFailure(move, "Deadline")
			rig.OK(t, rig.Is("the step that failed", move.Status.Failure.Step, step))
			s.WantEveryWrite("data-db-0")
			s.WantPutBack(before)
		})
	}
}

func TestScratchVolumeOfRetainClassIsDeletedToo(t *testing.T) {
	s := newScene(t, fakenode.Driver{StaysInZone: true, Retain: true}, 1).run()
	before := s.State()
	move, _ := s.NewMove(0)
	s.Fails(move, "zone")
	s.WantUntouched(before)
}
