//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// populated gives each of set's claim templates the data source that asks for the populator.
func populated(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	for i := range set.Spec.VolumeClaimTemplates {
		set.Spec.VolumeClaimTemplates[i].Spec.DataSourceRef = v1alpha1.MemberVolumeRef()
	}
	return set
}

func TestPopulatedSetComesBackFromItsSnapshotInTheZonesAskedFor(t *testing.T) {
	t.Parallel()
	newSwapScene(t, bare).populatedSetComesBack(bare.name())
}

func (s *scene) populatedSetComesBack(class string) {
	s.t.Helper()
	before := s.runSnapshotAndDeleteSet()
	var zones []string
	for _, was := range before {
		zones = append(zones, otherZone[was.zone])
	}
	s.create(populated(newSet(3, class, map[string]string{
		v1alpha1.InitialSnapshotAnnotation: "nightly", v1alpha1.ZonesAnnotation: strings.Join(zones, ","),
	})))
	for ordinal, was := range before {
		s.wantRestored(ordinal, was)
		_, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
		record := &v1alpha1.VolumeRecord{}
		must(s.t, s.get(v.pv, record))
		got := fmt.Sprint(record.Spec.Claim.Name, " ", record.Spec.Member.Ordinal, " ", record.Status.Zone, " ", record.Restored())
		if want := fmt.Sprint(memberClaim(ordinal), " ", ordinal, " ", v.zone, " nightly"); got != want {
			s.t.Errorf("the record of %s says %q, want %q", v.pv, got, want)
		}
	}
	s.awaitNoScratch()
}

// awaitNoScratch waits until the namespace has no scratch claim, and no PV but those of its claims.
func (s *scene) awaitNoScratch() {
	s.t.Helper()
	eventually(s.t, "the populator has tidied up", func() error {
		claims := strings.Fields(s.kubectl("get", "pvc", "--output=name"))
		if ids := s.volumeIDs(); len(ids) != len(claims) || strings.Contains(strings.Join(claims, " "), "populate-") {
			return fmt.Errorf("there are the claims %q, and the volumes %q", claims, ids)
		}
		return nil
	})
}
