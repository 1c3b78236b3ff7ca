//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var otherZone = map[string]string{zoneA: zoneB, zoneB: zoneA}

// member is one member of a set that was snapshotted and deleted.
type member struct {
	writer writer
	zone   string
}

func TestRecreatedSetHasEachMembersDataInTheZoneAskedFor(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	before := s.runSnapshotAndDeleteSet()
	s.recreateSetInOtherZones(before)
	for ordinal, was := range before {
		s.wantRestored(ordinal, was)
	}
}

// This shows that neither the data nor the zones above are Kubernetes' own doing.
func TestBareDriverRecreatesASetEmptyWhereItWas(t *testing.T) {
	t.Parallel()
	s := newScene(t, bare)
	before := s.runSnapshotAndDeleteSet()
	s.recreateSetInOtherZones(before)
	for ordinal, was := range before {
		now, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
		s.wantTurns(v, now)
		if v.zone != was.zone {
			t.Errorf("%s is in %s, want %s as before", now.name, v.zone, was.zone)
		}
	}
}

func TestMemberWithoutItsSnapshotWaitsAndNeverStartsEmpty(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	before := s.runSnapshotAndDeleteSet()
	s.delete("volumesnapshot/nightly-1")
	s.recreateSetInOtherZones(before)
	s.wantRestored(0, before[0])
	s.wantRestored(2, before[2])

	s.awaitWarning(memberClaim(1), "nightly", 3) // the provisioner's retries are refused too
	if calls := s.calls("CreateVolume", memberClaim(1)); len(calls) > 0 {
		t.Errorf("the driver was asked for a volume: %+v", calls)
	}
	if phase := s.pod(memberName(1)).Status.Phase; phase != corev1.PodPending {
		t.Errorf("%s is %s, want Pending", memberName(1), phase)
	}
}

func TestClaimKeepsItsOwnSnapshotAndGetsTheMembersZone(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		driver *driver
		zones  []string // that the driver may choose from
	}{
		{bare, []string{zoneA, zoneB}},
		{wrapped, []string{zoneB}},
	} {
		t.Run(test.driver.ID, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, test.driver)
			first, _ := s.startFirstWriter()
			s.create(s.newSnapshot("own", "data"))
			snapshotID := s.awaitSnapshot("own")

			// Left alone, the provisioner prefers another zone for each of two members.
			set := newSet(2, test.driver.immediateClass(), map[string]string{"csi-ordinal.io/zones": zoneB})
			set.Spec.VolumeClaimTemplates[0].Spec.DataSource = &corev1.TypedLocalObjectReference{
				APIGroup: new("snapshot.storage.k8s.io"), Kind: "VolumeSnapshot", Name: "own",
			}
			s.create(set)

			for ordinal := range 2 {
				now, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
				s.wantTurns(v, first, now)
				calls := s.calls("CreateVolume", memberClaim(ordinal))
				if len(calls) == 0 {
					t.Fatalf("the driver logged no CreateVolume for %s", now.name)
				}
				for _, call := range calls {
					slices.Sort(call.Requisite)
					slices.Sort(call.Preferred)
					if call.Source != snapshotID || !slices.Equal(call.Requisite, test.zones) || !slices.Equal(call.Preferred, test.zones) {
						t.Errorf("the driver got %+v, want source %s with %v as requisite and preferred", call, snapshotID, test.zones)
					}
				}
			}
		})
	}
}

// runSnapshotAndDeleteSet leaves nothing of a three-member set but the snapshot "nightly".
// Its class binds at once, so each zone is the provisioner's choice for that claim's name.
func (s *scene) runSnapshotAndDeleteSet() []member {
	s.t.Helper()
	s.create(newSet(3, s.driver.immediateClass(), nil))
	var members []member
	for ordinal := range 3 {
		w, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
		members = append(members, member{w, v.zone})
	}
	s.snapshotSet("nightly", len(members))
	s.deleteWorkloads()
	return members
}

func (s *scene) recreateSetInOtherZones(before []member) {
	s.t.Helper()
	var zones []string
	for _, was := range before {
		zones = append(zones, otherZone[was.zone])
	}
	s.create(newSet(3, s.driver.immediateClass(), map[string]string{
		"csi-ordinal.io/initial-snapshot": "nightly",
		"csi-ordinal.io/zones":            strings.Join(zones, ","),
	}))
}

func (s *scene) wantRestored(ordinal int, was member) {
	s.t.Helper()
	now, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
	s.wantTurns(v, was.writer, now)
	if want := otherZone[was.zone]; v.zone != want {
		s.t.Errorf("%s is in %s, want %s", now.name, v.zone, want)
	}
}
