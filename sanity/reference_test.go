package sanity

import (
	"slices"
	"testing"

	"github.com/onsi/ginkgo/v2/types"
)

func TestSanityIsTheSameBareAndWrapped(t *testing.T) {
	for name, flags := range map[string][]string{
		"plain":                  nil,
		"attach":                 {"--attach"},
		"stage":                  {"--stage"},
		"attach and stage":       {"--attach", "--stage"},
		"block":                  {"--block"},
		"block attach and stage": {"--block", "--attach", "--stage"},
	} {
		t.Run(name, func(t *testing.T) {
			s := suite{Socket: startReferenceDriver(t, flags...)}
			if slices.Contains(flags, "--block") {
				s.AccessType = "block"
			}
			wrapped := compare(t, s)

			// A spec skips itself when a capability is missing, so equal results alone prove little.
			for part, want := range map[string]bool{
				"CreateSnapshot":                           true,
				"ListSnapshots":                            true,
				"DeleteSnapshot":                           true,
				"from an existing source snapshot":         true,
				"from an existing source volume":           true,
				"ExpandVolume [Controller Server]":         true,
				"node-expand is called after node-publish": true,
				"single node single writer":                true,
				"volume lifecycle":                         slices.Contains(flags, "--attach"),
				"NodeStageVolume":                          slices.Contains(flags, "--stage"),
			} {
				if passed := wrapped.count(types.SpecStatePassed, part); (passed > 0) != want {
					t.Errorf("%d specs on %q passed; want some: %t", passed, part, want)
				}
			}
			t.Logf("passed:  %d on snapshots, %d on clones, %d on expansion", wrapped.count(types.SpecStatePassed, "snapshot"),
				wrapped.count(types.SpecStatePassed, "existing source volume")+wrapped.count(types.SpecStatePassed, "the volume source volume"),
				wrapped.count(types.SpecStatePassed, "ExpandVolume"))
		})
	}
}
