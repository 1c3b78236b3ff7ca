//go:build e2e && full

package e2e

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestWipedRedisMemberIsRestoredOnABareDriver(t *testing.T) {
	t.Parallel()
	restoreWipedRedisMember(t, bare)
}

func TestRunningMemberMovesOnAWrappedDriver(t *testing.T) {
	t.Parallel()
	moveRunningMember(t, wrapped)
}

func TestMemberMovedEmptyStartsOnAFreshDisk(t *testing.T) {
	t.Parallel()
	onEach(t, []*driver{bare, wrapped}, func(t *testing.T, d *driver) {
		s := newSwapScene(t, d)
		before, old := s.startMemberOn("n2")
		s.ordinal("move", "db-0", "--empty")

		after, fresh := s.awaitWriting("db-0", "data-db-0")
		s.wantNode("db-0", "n3")
		s.wantTurns(fresh, after)
		s.awaitState(old, v1alpha1.Kept)
		s.wantTurns(old, before)
		if snapshots := s.madeFrom("snapshots", old.id); len(snapshots) > 0 {
			t.Errorf("the move took the snapshots %q, want none", snapshots)
		}
	})
}
