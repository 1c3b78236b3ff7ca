//go:build api && full

package swap

import (
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// releases are the two signs that a node still has a volume after its pod has ended.
var releases = map[string]struct {
	driver fakenode.Driver
	work   fakenode.Work
	says   string
}{
	"hold":       {fakenode.Driver{Holds: true}, fakenode.Unstaging, "to let go of PV"},
	"attachment": {fakenode.Driver{Attaches: true}, fakenode.Detaching, "to be detached"},
	// The last write is not on the disk yet, and only the attachment shows it.
	"attachment during unstage": {fakenode.Driver{Attaches: true}, fakenode.Unstaging, "to be detached"},
}

// wantStopToWait checks that swap says what it waits for, and stays at Stop while db-1 goes on writing.
func (s *scene) wantStopToWait(swap *v1alpha1.VolumeSwap, says string) {
	s.t.Helper()
	s.Await(swap, "it to wait for the node", func() bool { return strings.Contains(swap.Outcome().Message, says) })
	s.letWrite("data-db-1")
	rig.OK(s.t, s.Get(swap.Name, swap))
	rig.OK(s.t, rig.Is("the step", swap.Status.Step, v1alpha1.StepStop))
}

func TestStopWaitsUntilNodeHasLetGoOfVolume(t *testing.T) {
	t.Parallel()
	for name, release := range releases {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, release.driver, 2).run()
			before, letGo := s.State(), s.Hold(release.work)
			move, _ := s.NewMove(0)
			s.Create(move)
			s.wantStopToWait(move, release.says)
			letGo()
			s.AwaitSuccess(move)
			s.WantEveryWrite("data-db-0")
			s.WantSwapped(before, 0)
		})
	}
}

func TestCancelWhileNodeKeepsVolumePutsMemberBack(t *testing.T) {
	t.Parallel()
	for name, release := range releases {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, release.driver, 2).run()
			before := s.State()
			s.Hold(release.work)
			swap := s.NewSwap(fromEmpty, 0)
			s.Create(swap)
			s.wantStopToWait(swap, release.says)
			s.Delete(swap)
			s.AwaitGone(swap.Name, swap)
			s.WantEveryWrite("data-db-0")
			s.WantPutBack(before)
		})
	}
}
