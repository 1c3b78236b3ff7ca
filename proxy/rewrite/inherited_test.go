package rewrite_test

import (
	"maps"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestClaimMayCarryItsSetsAnnotations(t *testing.T) {
	s := newScene(t, policy.Annotations{"initial-snapshot": "safe", "keep-for": "72h", "reuse": "true", "auto-move": "true"})
	s.snapshot("safe", "data", 0, 2020)
	s.snapshot("safe", "data", 1, 2020)
	copied, stale := s.claim("data", 0), s.claim("data", 1)
	copied.Annotations, stale.Annotations = maps.Clone(s.set.Annotations), maps.Clone(s.set.Annotations)
	stale.Annotations[v1alpha1.KeepForAnnotation] = "1h"
	s.Add()
	s.startsFrom(copied, "safe-data-db-0")
	s.startsFrom(stale, "safe-data-db-1")
}

func TestClaimThatAsksForMoreThanItsSetGetsNoEmptyDisk(t *testing.T) {
	s := newScene(t, policy.Annotations{"initial-snapshot": "latest-or-empty", "reuse": "false"})
	for ordinal, annotations := range []map[string]string{
		{v1alpha1.InitialSnapshotAnnotation: "safe"}, {v1alpha1.ReuseAnnotation: "true"}, {v1alpha1.KeepForAnnotation: "72h"},
	} {
		claim := s.claim("data", ordinal)
		claim.Annotations = annotations
		s.Add()
		s.refuses(rig.Request(claim), "give it the same value there")
	}
}
