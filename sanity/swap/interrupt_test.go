//go:build api && full

package swap

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

func TestCancelAtAnyWriteBeforeStartPutsEverythingBack(t *testing.T) {
	t.Parallel()
	for _, p := range append(placesOfMove(t, v1alpha1.StepPrepare, v1alpha1.StepStop, v1alpha1.StepCopy, v1alpha1.StepSwitch),
		place{v1alpha1.StepCheck, 0}, place{v1alpha1.StepStop, last}, place{v1alpha1.StepSwitch, last}) {
		t.Run(p.String(), func(t *testing.T) {
			s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
			before := s.state()
			move, _ := s.newMove(0)
			s.freeze(move, s.at(p))
			s.delete(move)
			s.thaw()
			s.awaitGone(move.Name, move)
			s.wantEveryWrite("data-db-0")
			s.wantPutBack(before)
			if p.step == v1alpha1.StepCheck || p.step == v1alpha1.StepPrepare {
				s.wantStopped(before)
			}
		})
	}
}

func TestCancelledUndoLeavesVolumeKept(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	first := s.state()
	s.succeeds(s.newSwap(fromEmpty, 0))
	before := s.state()
	undo := s.newSwap(fromVolume(first.pvs["data-db-0"]), 0)
	s.freeze(undo, claimIsCreatedAgain)
	s.delete(undo)
	s.thaw()
	s.awaitGone(undo.Name, undo)
	s.AwaitReady("db-0")
	s.wantPutBack(before)
	s.wantKept(first, "data-db-0")
}

func TestMoveFinishesThoughRepliesAreLost(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before := s.state()
	own := 0
	s.intercept(func(w write) verdict {
		// Every other write to the swap itself is answered, or the controller would back off after each.
		if w.resource == "volumeswaps" {
			if own++; own%2 == 0 {
				return pass
			}
		}
		return loseReply
	})
	move, _ := s.newMove(0)
	s.succeeds(move)
	s.wantEveryWrite("data-db-0")
	s.wantSwapped(before, 0)
	eventually(t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
}
