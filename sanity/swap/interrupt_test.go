//go:build api && full

package swap

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

func TestCancelAtAnyWriteBeforeStartPutsEverythingBack(t *testing.T) {
	t.Parallel()
	for _, p := range append(placesOfMove(t, v1alpha1.StepPrepare, v1alpha1.StepStop, v1alpha1.StepCopy, v1alpha1.StepSwitch),
		place{v1alpha1.StepCheck, 0}, place{v1alpha1.StepStop, last}, place{v1alpha1.StepSwitch, last}) {
		t.Run(p.String(), func(t *testing.T) {
			s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
			before := s.State()
			move, _ := s.NewMove(0)
			s.Freeze(move, s.at(p))
			s.Delete(move)
			s.Thaw()
			s.AwaitGone(move.Name, move)
			s.WantEveryWrite("data-db-0")
			s.WantPutBack(before)
			if p.step == v1alpha1.StepCheck || p.step == v1alpha1.StepPrepare {
				s.WantStopped(before)
			}
		})
	}
}

func TestCancelledUndoLeavesVolumeKept(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	first := s.State()
	s.Succeeds(s.NewSwap(fromEmpty, 0))
	before := s.State()
	undo := s.NewSwap(fromVolume(first.PVs["data-db-0"]), 0)
	s.Freeze(undo, claimIsCreatedAgain)
	s.Delete(undo)
	s.Thaw()
	s.AwaitGone(undo.Name, undo)
	s.AwaitReady("db-0")
	s.WantPutBack(before)
	s.WantKept(first, "data-db-0")
}

func TestMoveFinishesThoughRepliesAreLost(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before := s.State()
	own := 0
	s.Intercept(func(w stage.Write) stage.Verdict {
		// Every other write to the swap itself is answered, or the controller would back off after each.
		if w.Resource == "volumeswaps" {
			if own++; own%2 == 0 {
				return stage.Pass
			}
		}
		return stage.LoseReply
	})
	move, _ := s.NewMove(0)
	s.Succeeds(move)
	s.WantEveryWrite("data-db-0")
	s.WantSwapped(before, 0)
	eventually(t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
}

func TestCancelWaitsForAnotherPodOnTheNewVolumeAndKeepsItsWrites(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	before := s.State()
	move, _ := s.NewMove(0)
	s.Freeze(move, s.at(place{v1alpha1.StepSwitch, last}))
	other := &corev1.Pod{ObjectMeta: s.Meta("debug"), Spec: *s.DB.Spec.Template.Spec.DeepCopy()}
	other.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-db-0"},
	}}}
	s.Create(other)
	s.AwaitReady(other.Name)
	_, written := s.Bound("data-db-0")
	s.Delete(move)
	s.Thaw()
	s.Await(move, "it to wait for the other pod", func() bool { return strings.Contains(move.Outcome().Message, "pod debug") })

	s.Delete(other)
	s.AwaitGone(move.Name, move)
	_, pv := s.Bound("data-db-0")
	rig.OK(t, rig.Is("the PV", pv.UID, before.PVs["data-db-0"].UID))
	rig.OK(t, s.Refresh(written.Name, written))
	rig.OK(t, rig.Is("whether the new volume is kept", rig.Must(retention.Read(written))(t).Kept(), true))
}
