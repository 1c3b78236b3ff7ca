//go:build e2e

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestSetPinnedToOneZoneComesUpWhole(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	s.createPinnedSet(wrapped.immediateClass())
	s.wantWritingIn(zoneB, zoneB, zoneB)
}

func TestBareDriverStrandsAMemberOfAPinnedSet(t *testing.T) {
	t.Parallel()
	s := newScene(t, bare)
	s.createPinnedSet(bare.immediateClass())
	for ordinal := range 3 {
		if s.awaitVolume(memberClaim(ordinal)).zone != zoneB {
			s.awaitReason(memberName(ordinal), "FailedScheduling", "PersistentVolume's node affinity")
			return
		}
	}
	t.Errorf("every volume is in %s, so Kubernetes needs no help here", zoneB)
}

// createPinnedSet makes a set of three for the pool in zone-b, by a label that is not the driver's own.
func (s *scene) createPinnedSet(class string) {
	s.t.Helper()
	set := newSet(3, class, nil)
	set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: zoneB}
	s.create(set)
}

// wantWritingIn waits until each member writes, and fails unless its volume is in the zone for its ordinal.
func (s *scene) wantWritingIn(zones ...string) {
	s.t.Helper()
	for ordinal, want := range zones {
		if got := s.awaitVolume(memberClaim(ordinal)).zone; got != want {
			s.t.Fatalf("%s is in %s, want %s", memberClaim(ordinal), got, want)
		}
		s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
	}
}
