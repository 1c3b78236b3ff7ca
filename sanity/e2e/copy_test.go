//go:build e2e

package e2e

import "testing"

// copyCases are moves by copy, which run side by side. The longer tests add more.
var copyCases = map[string]func(*testing.T){"LocalToCSI": localVolumeMovesToACSIClass}

func TestAnyVolumeMovesByCopyWithEveryWriteAndIsUndone(t *testing.T) {
	withTools(t, toolsImage)
	runCases(t, copyCases)
}

func runCases(t *testing.T, cases map[string]func(*testing.T)) {
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t)
		})
	}
}

func localVolumeMovesToACSIClass(t *testing.T) {
	s := newSwapScene(t, wrapped)
	s.createLocalPV("n2")
	s.create(setOn("n2", s.localClass()))
	s.logAt("/data/log").moveAndUndo([]string{"--class", wrapped.name(), "--zone", zoneB}, func(said string) {
		wantSaid(t, said, "by copy, since", "downtime to expect", "is verified")
		history, _, err := ordinal("", "history", "--namespace", s.namespace, "db-0")
		must(t, err)
		wantSaid(t, history, "which started as a verified copy")
		s.wantNode("db-0", "n3")
		s.wantClaim("data-db-0", "8Mi", wrapped.name())
	})
}
