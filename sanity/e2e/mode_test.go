//go:build e2e && full

package e2e

import "testing"

var (
	observing = &driver{ID: "observing", Wrapped: true, InjectFlags: []string{"--mode=observe"}}

	// The whole wait of a real install, so that the refused call is still waiting when the mode changes.
	switchable = &driver{ID: "switchable", Wrapped: true, InjectFlags: []string{"--proxy-arg=--hold-wait=90s"}}
)

func TestObserveModeAdmitsASecondNodeAndReportsIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, observing)
	_, v := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitWritingInTurn(v)
	s.awaitReason("data", "WouldRefuse", `"n1"`, `"n2"`)
	s.awaitMetric([]string{"n2"}, "csi_ordinal_refusals_total", 1, `mode="observe"`)
	s.wantHolder(v, "n1")
}

func TestObserveOnTheCSIDriverFreesARefusedPod(t *testing.T) {
	t.Parallel()
	s := newScene(t, switchable)
	t.Cleanup(func() { kubectl(t, "annotate", "csidriver", switchable.name(), "csi-ordinal.io/mode-") })
	kubectl(t, "annotate", "namespace", s.namespace, "csi-ordinal.io/mode=enforce") // the off switch beats even this
	first, v := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitReason("data", "VolumeHeld", `"n1"`)
	s.awaitMetric([]string{"n2"}, "csi_ordinal_waiting_calls", 1)
	s.wantTurns(v, first)
	proxy := s.nodePod("n2")

	kubectl(t, "annotate", "csidriver", switchable.name(), "csi-ordinal.io/mode=observe")
	s.awaitWritingInTurn(v)
	s.awaitReason("data", "WouldRefuse", `"n2"`)
	s.wantSameContainers(proxy)
}
