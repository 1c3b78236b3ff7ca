//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestRunningMemberStaysUpThroughASlowSnapshotAndMovesWithEveryWrite(t *testing.T) {
	t.Parallel()
	moveRunningMember(t, bare)
}

func moveRunningMember(t *testing.T, d *driver) {
	s := newSwapScene(t, d)
	before, old := s.startMemberOn("n2")
	slow := s.stored("volumes", old.id, reference.SlowFile)
	must(t, os.WriteFile(slow, nil, 0o644))

	move := sync.OnceValues(func() (string, error) { return s.try("move", "db-0", "--zone", zoneB) })
	go move() //nolint:errcheck // the second call, below, returns the same
	eventually(t, "the snapshotter has found the first snapshot unready three times", func() error {
		if calls := s.calls("CreateSnapshot", "data-db-0"); len(calls) < 3 {
			return fmt.Errorf("its calls are %+v", calls)
		}
		return nil
	})
	s.awaitMoreWrites(old) // which only the final snapshot can have
	s.wantUndisturbed(before)
	if step := s.onlySwap().Status.Step; step != v1alpha1.StepPrepare {
		t.Fatalf("the swap is at %s, want %s", step, v1alpha1.StepPrepare)
	}
	snapshots := s.madeFrom("snapshots", old.id)
	if len(snapshots) != 1 {
		t.Fatalf("the backend has the snapshots %q, want one", snapshots)
	}

	must(t, os.Remove(slow))
	said, err := move()
	t.Log(said)
	must(t, err)
	moved := s.wantMovedToZoneB(before, s.storedLines("volumes", old.id, "data", "log"))
	s.wantOnlyTheFinalSnapshotAfterTheStop(old, snapshots[0])
	s.awaitState(old, v1alpha1.Kept)
	s.wantTurns(old, before)
	s.awaitState(moved, v1alpha1.Created)
	eventually(t, "the rehearsal's volume is deleted", func() error {
		if left := s.madeFrom("volumes", snapshots[0]); len(left) > 0 {
			return fmt.Errorf("the backend has %q", left)
		}
		return nil
	})
}

// wantMovedToZoneB fails unless db-0 is on n3, and goes on with the log that its last pod wrote.
func (s *scene) wantMovedToZoneB(before writer, written []string) volume {
	s.t.Helper()
	after, v := s.awaitWriting("db-0", "data-db-0")
	s.wantNode("db-0", "n3")
	if v.zone != zoneB {
		s.t.Errorf("the volume is in %s, want %s", v.zone, zoneB)
	}
	if got := s.storedLines("volumes", v.id, "data", "log"); len(got) < len(written) || !slices.Equal(got[:len(written)], written) {
		s.t.Errorf("the new volume's log is %q, want it to begin with %q", got, written)
	}
	s.wantTurns(v, before, after)
	s.wantNoRefusal()
	return v
}

// wantOnlyTheFinalSnapshotAfterTheStop reads a move from the driver's side.
func (s *scene) wantOnlyTheFinalSnapshotAfterTheStop(old volume, firstSnapshot string) {
	s.t.Helper()
	s.wantOrder(func(call reference.Call) bool {
		return call.Source == firstSnapshot || call.VolumeID == old.id && (call.Method == "CreateSnapshot" || call.Method == "NodeUnpublishVolume")
	}, "CreateSnapshot", "CreateVolume", "NodeUnpublishVolume", "CreateSnapshot")
}

// wantOrder compares the methods of the chosen calls. A caller may repeat a call at any time, so only the first counts.
func (s *scene) wantOrder(chosen func(reference.Call) bool, want ...string) {
	s.t.Helper()
	var got []string
	seen := map[string]bool{}
	for _, call := range s.callLog() {
		if key := call.Method + " " + call.Name; chosen(call) && !seen[key] {
			seen[key] = true
			got = append(got, call.Method)
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the driver saw %q, want %q", got, want)
	}
}
