//go:build api && full

package swap

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestVolumeGetsNoDeleteWhileItsClaimsOwnerIsGoing(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2)
	s.DB.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Retain", WhenScaled: "Delete"}
	// This finalizer stands for a garbage collector that is busy.
	s.DB.Spec.Template.Finalizers = []string{"example.com/slow"}
	claim, pv := s.run().Bound("data-db-0")
	pod := s.AwaitReady("db-0")
	move, _ := s.NewMove(0)
	s.Freeze(move, s.at(place{v1alpha1.StepCopy, 0}))
	// The set does this when it is scaled down, and does not undo it for a pod that is terminating.
	s.Change(claim, func() {
		claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	})
	s.Delete(move)
	s.Thaw()
	s.AwaitGone(move.Name, move)
	s.outlastProbation()
	s.wantPolicy(pv, corev1.PersistentVolumeReclaimRetain)

	s.Delete(claim)
	s.Change(pod, func() { pod.Finalizers = nil })
	s.AwaitGone(claim.Name, claim)
	s.awaitKept(pv)
}

func TestProbationStartsWhenTheSwapEnds(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2).run()
	before, start := s.State(), s.Hold(fakenode.Starting)
	swap := s.NewSwap(fromEmpty, 0)
	s.Create(swap)
	s.awaitMessage(swap, "to be Ready")
	_, pv := s.Bound("data-db-0")
	s.outlastProbation()
	s.wantPolicy(pv, corev1.PersistentVolumeReclaimRetain)
	start()
	s.AwaitSuccess(swap)
	s.WantSwapped(before, 0)
}

// TestStockController has the stock probation and patience with errors, and lets one member be stopped at a time.
func TestStockController(t *testing.T) {
	own := rig.Must(startCluster(fakenode.Options{}, "--probation=10m", "--driver-error-wait=1m", "--max-stopped=1"))(t)
	t.Cleanup(own.stop)
	for name, test := range map[string]func(*scene){
		"a new volume that loses its claim is kept":               newVolumeIsOnProbation,
		"probation outlasts a reuse":                              probationOutlastsReuse,
		"a replaced set's volume is kept after a put-back":        putBackVolumeIsOnProbation,
		"swaps take turns, and a member that is down comes first": swapsTakeTurns,
	} {
		t.Run(name, func(t *testing.T) { test(own.newScene(t, fakenode.Driver{}, 3).run()) })
	}
	t.Run("a throttled call does not put a move back", func(t *testing.T) {
		s := own.newScene(t, fakenode.Driver{PassingErrors: 3}, 1).run()
		move, _ := s.NewMove(0)
		s.Succeeds(move)
		s.WantEveryWrite("data-db-0")
	})
	t.Run("a pod is freed of a swap that was removed while no controller ran", func(t *testing.T) {
		s := own.newScene(t, fakenode.Driver{}, 1).run()
		pod, stop := s.AwaitReady("db-0"), s.Hold(fakenode.Stopping)
		swap := s.NewSwap(fromEmpty, 0)
		s.Create(swap)
		s.awaitTerminating("db-0")
		own.stopController()
		s.Change(pod, func() { delete(pod.Labels, v1alpha1.SwapLabel) }) // as the last release would have left it
		s.Change(swap, func() { swap.Finalizers = nil })
		s.Delete(swap)
		stop()
		rig.OK(t, own.startController())
		s.WantEveryWrite("data-db-0")
	})
}

func newVolumeIsOnProbation(s *scene) {
	s.Succeeds(s.NewSwap(fromEmpty, 0))
	_, pv := s.Bound("data-db-0")
	s.outlastProbation()
	s.dropClaim()
	s.awaitKept(pv)
}

func probationOutlastsReuse(s *scene) {
	set := &appsv1.StatefulSet{ObjectMeta: s.Meta("db")}
	s.Change(set, func() {
		set.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
	})
	s.Succeeds(s.NewSwap(fromEmpty, 0))
	_, pv := s.Bound("data-db-0")
	s.Hold(fakenode.Creating) // as the proxy would
	s.recreateClaim()
	s.Change(set, func() { set.Annotations = nil })
	eventually(s.t, func() error {
		rig.OK(s.t, s.Get(pv.Name, pv))
		note := rig.Must(retention.Read(pv))(s.t)
		return rig.Is("whether keep-for has ended", note == nil || note.For == "", true)
	})
	s.wantPolicy(pv, corev1.PersistentVolumeReclaimRetain)
}

func putBackVolumeIsOnProbation(s *scene) {
	_, pv := s.Bound("data-db-0")
	move, _ := s.NewMove(0)
	s.Freeze(move, s.at(place{v1alpha1.StepCopy, 0}))
	s.replaceSet(nil)
	s.Thaw()
	s.AwaitFailure(move, "was deleted")
	s.outlastProbation()
	s.dropClaim() // as a slow garbage collector would, for the old set's retention policy
	s.awaitKept(pv)
}

func swapsTakeTurns(s *scene) {
	s.Corrupt("data-db-2")
	eventually(s.t, func() error {
		return errors.Join(s.Get("db", s.DB), rig.Is("ready members", s.DB.Status.ReadyReplicas, 2))
	})
	before, stop := s.State(), s.Hold(fakenode.Stopping)
	first, second, down := s.NewSwap(fromEmpty, 0), s.NewSwap(fromEmpty, 1), s.NewSwap(fromEmpty, 2)
	s.Create(first)
	s.awaitTerminating("db-0")
	s.Create(second)
	s.Await(second, "it to wait for its turn", func() bool {
		return second.Status.Stopped != nil || strings.Contains(second.Outcome().Message, "--max-stopped")
	})
	s.Create(down)
	s.awaitTerminating("db-2")
	s.WantStopped(before, "db-0", "db-2")
	stop()
	for _, swap := range []*v1alpha1.VolumeSwap{first, second, down} {
		s.AwaitSuccess(swap)
	}
}
