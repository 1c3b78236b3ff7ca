//go:build e2e && full

package e2e

import (
	"slices"
	"testing"
)

var adopting = &driver{ID: "adopting", DriverFlags: []string{"--stage"}}

func TestProxyAddedUnderRunningPodsAdoptsTheirMounts(t *testing.T) {
	t.Parallel()
	s := newScene(t, adopting)
	s.create(newClaim("twice", adopting.name()), newWriter("left", "n1", "twice"), newWriter("right", "n2", "twice"))
	first, v := s.startFirstWriter()
	s.awaitWriting("left", "twice")
	_, twice := s.awaitWriting("right", "twice")
	pods := s.pods()

	s.wrapLive("--mode=enforce")
	must(t, adopting.awaitReady())
	s.awaitHolder(v, "n1")
	s.awaitReason("twice", "SecondMount", `"n1"`, `"n2"`)
	s.awaitMetric([]string{"n1", "n2"}, "csi_ordinal_second_mounts", 1)

	s.create(newWriter("second", "n2", "data"))
	s.awaitRefusal("second", "n1")

	s.awaitWritingInTurn(twice)
	s.wantSameContainers(pods...)
	if calls := slices.Concat(s.calls("NodeUnpublishVolume", "twice"), s.calls("NodeUnstageVolume", "twice")); len(calls) > 0 {
		t.Errorf("the volume on two nodes was unmounted: %+v", calls)
	}

	// An adopted hold ends as any other does.
	s.delete("pod/first")
	second, _ := s.awaitWriting("second", "data")
	s.wantTurns(v, first, second)
}
