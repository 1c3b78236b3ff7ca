//go:build e2e && full

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// Its provisioner offers only the selected node's zone, and its snapshots stay in their own.
var strict = &driver{ID: "strict", Wrapped: true, ProvisionerFlags: []string{"--strict-topology"}, DriverFlags: []string{"--quirk=zonal-snapshots"}}

// underEachBinding runs the same steps for each way in which the provisioner comes by its zones.
func underEachBinding(t *testing.T, steps func(s *scene, class string)) {
	for name, binding := range map[string]struct {
		driver *driver
		class  string
	}{
		"Immediate":            {wrapped, wrapped.immediateClass()},
		"WaitForFirstConsumer": {wrapped, wrapped.name()},
		"StrictTopology":       {strict, strict.name()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps(newScene(t, binding.driver), binding.class)
		})
	}
}

func TestPinnedSetComesUpWholeWhenTheSchedulerChooses(t *testing.T) {
	t.Parallel()
	onEach(t, []*driver{wrapped, strict}, func(t *testing.T, d *driver) {
		s := newScene(t, d)
		s.createPinnedSet(d.name())
		s.wantWritingIn(zoneB, zoneB, zoneB)
	})
}

func TestBothClaimsOfAMemberFollowItsZone(t *testing.T) {
	t.Parallel()
	underEachBinding(t, func(s *scene, class string) {
		set := newSet(2, class, map[string]string{"csi-ordinal.io/zones": zoneB})
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim("wal", class))
		prefer(&set.Spec.Template.Spec, "n1") // the scheduler selects the other zone
		s.create(set)
		s.wantWritingIn(zoneB, zoneB)
		if apart := s.membersApart(2); apart > 0 {
			s.t.Errorf("%d members have claims in two zones", apart)
		}
	})
}

func TestNewClaimsOfAMemberLandTogether(t *testing.T) {
	t.Parallel()
	underEachBinding(t, func(s *scene, class string) {
		set := newSet(2, class, nil)
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim("wal", class))
		s.create(set)
		if apart := s.membersApart(2); apart > 0 {
			s.t.Fatalf("%d members have claims in two zones", apart)
		}
		for ordinal := range 2 {
			s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
		}
	})
}

// The provisioner's hash keeps a member's new claims together by itself, but knows nothing of an older one.
func TestAddedClaimJoinsItsMembersFirst(t *testing.T) {
	t.Parallel()
	onEach(t, []*driver{bare, wrapped}, func(t *testing.T, d *driver) {
		s := newScene(t, d)
		before := newSet(2, d.name(), nil)
		before.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: zoneB}
		s.create(before)
		s.wantWritingIn(zoneB, zoneB)
		s.delete("statefulset/db")

		after := newSet(2, d.name(), nil)
		after.Spec.VolumeClaimTemplates = append(after.Spec.VolumeClaimTemplates, *newClaim("wal", d.immediateClass()))
		s.create(after)
		if got, want := s.membersApart(2), map[*driver]int{bare: 1, wrapped: 0}[d]; got != want {
			t.Errorf("%d members have claims in two zones, want %d", got, want)
		}
	})
}

func TestMistakeInAnAnnotationGetsAnEventThatSaysWhatToChange(t *testing.T) {
	t.Parallel()
	underEachBinding(t, func(s *scene, class string) {
		s.create(newSet(1, class, map[string]string{"csi-ordinal.io/zone": "zone-c"}))
		s.awaitReason("data-db-0", "CreateRefused", `"csi-ordinal.io/zone" is not known`, "csi-ordinal.io/zones")

		s.kubectl("annotate", "statefulset", "db", "csi-ordinal.io/zone-", "csi-ordinal.io/zones=zone-c")
		s.awaitReason("data-db-0", "CreateRefused", "zone-c", "has no node", "choose from", zoneA, zoneB)
		if calls := s.calls("CreateVolume", "data-db-0"); len(calls) > 0 {
			s.t.Errorf("the driver was asked for a volume: %+v", calls)
		}

		s.kubectl("annotate", "statefulset", "db", "--overwrite", "csi-ordinal.io/zones="+zoneB)
		s.wantWritingIn(zoneB)
	})
}

// membersApart counts the members whose claims "data" and "wal" are in different zones.
func (s *scene) membersApart(replicas int) int {
	s.t.Helper()
	apart := 0
	for ordinal := range replicas {
		if s.awaitVolume(memberClaim(ordinal)).zone != s.awaitVolume("wal-"+memberName(ordinal)).zone {
			apart++
		}
	}
	return apart
}
