//go:build e2e && full

package e2e

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

var (
	// saysZonal has a snapshot class that says what the driver does.
	saysZonal = &driver{ID: "says-zonal", DriverFlags: []string{"--quirk=zonal-snapshots"}}
	// lazy cannot mount a restored volume for a while.
	lazy = &driver{ID: "lazy", DriverFlags: []string{"--restore-delay=10s"}}
)

// drainStories live through the drain of n2, and then its return.
var drainStories = map[string]story{
	"ZonalSnapshots": func(t *testing.T, next func()) {
		must(t, saysZonal.install())
		kubectl(t, "annotate", "--overwrite", "volumesnapshotclass", saysZonal.name(), v1alpha1.SnapshotReachAnnotation+"=zone")
		strandedMemberIsCopied(t, next, saysZonal, "by copy, since a snapshot cannot be restored outside its zone")
	},
	"RefusedRestore": func(t *testing.T, next func()) { strandedMemberIsCopied(t, next, cloud, "went by copy after all") },
	"AutoMove":       strandedMemberIsCopiedByItself,
}

func TestStrandedMemberIsCopiedFromItsDrainedNode(t *testing.T) {
	withTools(t, toolsImage)
	t.Cleanup(func() {
		kubectl(t, "uncordon", "n2")
		awaitSchedulable(t, "n2")
	})
	share(t, drainStories, func() {
		kubectl(t, "drain", "n2", "--ignore-daemonsets", "--pod-selector=app=db", "--timeout", patience.String())
	}, func() {
		kubectl(t, "uncordon", "n2")
	})
}

func strandedMemberIsCopied(t *testing.T, next func(), d *driver, text string) {
	s := newSwapScene(t, d)
	before, old := s.startMemberThatAvoidsN1(nil)
	next()
	written := s.storedLines("volumes", old.id, "data", "log")
	said, err := s.try("move", "db-0")
	t.Log(said)
	must(t, err)
	wantSaid(t, said, text)
	s.wantMovedToZoneB(before, written)
	s.wantNothingLeft()

	next()
	s.ordinal("undo", "db-0")
	again, _ := s.awaitWriting("db-0", "data-db-0")
	s.wantTurns(old, before, again)
	s.delete("volumesnapshots", "--all")
}

func strandedMemberIsCopiedByItself(t *testing.T, next func()) {
	s := newSwapScene(t, cloud)
	before, old := s.startMemberThatAvoidsN1(map[string]string{v1alpha1.AutoMoveAnnotation: "true"})
	next()
	s.awaitSwap("ends", func(status v1alpha1.SwapStatus) bool { return status.Step == v1alpha1.StepDone })
	s.wantMovedToZoneB(before, s.storedLines("volumes", old.id, "data", "log"))
	s.wantNothingLeft()
	s.delete("volumesnapshots", "--all")
}

func TestNewVolumeIsMountedBeforeTheMemberStops(t *testing.T) {
	withTools(t, toolsImage)
	s := newSwapScene(t, lazy)
	_, old := s.startMemberOn("n2")
	s.ordinal("snapshot", "db-0", "--name", "early")
	s.ordinal("restore", "db-0", "--from", "early")
	_, restored := s.awaitWriting("db-0", "data-db-0")
	var order []string
	for _, call := range s.callLog() {
		if call.Method == "NodeUnpublishVolume" && (call.VolumeID == old.id || call.VolumeID == restored.id) {
			order = append(order, call.VolumeID)
		}
	}
	if want := []string{restored.id, old.id}; !slices.Equal(slices.Compact(order), want) {
		t.Errorf("the driver unmounted %q, want %q", order, want)
	}
	if warnings := s.onlySwap().Status.Warnings; len(warnings) > 0 {
		t.Errorf("the swap warns %q", warnings)
	}
	s.wantNothingLeft()
	s.delete("volumesnapshots", "--all")
}

// The test is the autoscaler: it brings the zone's node once a pod asks for one.
func TestMemberWaitsForAZoneThatHasNoNodeYet(t *testing.T) {
	withTools(t, toolsImage)
	t.Cleanup(func() {
		lab(t, "boot", "n3")
		awaitSchedulable(t, "n3")
	})
	stories := map[string]story{}
	for _, method := range []string{"snapshot", "copy"} {
		stories[method] = func(t *testing.T, next func()) {
			s := newSwapScene(t, wrapped)
			before, old := s.startMemberOn("n2")
			next() // zone-b has no node
			s.wantRefusedUndisturbed([]string{"--zone", zoneB, "--method", method}, "the zones that have one are: zone-a", "--force")
			move := sync.OnceValues(func() (string, error) { return s.try("move", "db-0", "--zone", zoneB, "--method", method, "--force") })
			go move() //nolint:errcheck // the second call, below, returns the same
			eventually(t, "a Pending pod asks for a node in the zone", func() error {
				if pods := s.movers(); len(pods) != 1 || pods[0].Spec.NodeSelector[corev1.LabelTopologyZone] != zoneB {
					return fmt.Errorf("the swap's pods are %+v", pods)
				}
				return nil
			})
			s.wantUndisturbed(before)
			next() // n3 has joined
			said, err := move()
			t.Log(said)
			must(t, err)
			s.wantMovedToZoneB(before, s.storedLines("volumes", old.id, "data", "log"))
			s.wantNothingLeft()
			s.delete("volumesnapshots", "--all")
		}
	}
	share(t, stories, func() {
		lab(t, "crash", "n3")
		kubectl(t, "delete", "node", "n3")
	}, func() {
		lab(t, "boot", "n3")
		kubectl(t, "wait", "--for=create", "--timeout", patience.String(), "node/n3")
	})
}
