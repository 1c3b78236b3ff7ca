//go:build api

package inspect_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// rebind deletes the set db and its claims, and reserves each PV for another claim's name.
func (s scene) rebind(next map[string]string) {
	s.t.Helper()
	pvs := map[string]*corev1.PersistentVolume{}
	for claim := range next {
		_, pvs[claim] = s.Bound(claim)
		s.await("history -o wide pvc/"+claim, "Bound:")
	}
	s.kubectl("delete", "sts,pvc", "--all")
	for claim, pv := range pvs {
		s.await("history -o wide pv/"+pv.Name, "Released:")
		s.Change(pv, func() { retention.Point(pv, v1alpha1.Claim{Namespace: s.Namespace, Name: next[claim]}) })
	}
}

func (s scene) diskChanged(target string) string {
	s.t.Helper()
	return items[struct{ DiskChanged string }](s, "history", target)[0].DiskChanged
}

func TestHistoryFollowsDisksThatTwoMembersHaveExchanged(t *testing.T) {
	s := newScene(t, fakenode.Driver{Retain: true})
	// Both disks are in one zone, since the scheduler may still go by a pod's old claim.
	set := s.Set("db", 2, "data")
	set.Spec.Template.Spec.NodeSelector[corev1.LabelTopologyZone] = "a"
	s.Run(set.DeepCopy())
	first, second := s.Volume("data-db-0").ID, s.Volume("data-db-1").ID
	s.rebind(map[string]string{"data-db-0": "data-db-1", "data-db-1": "data-db-0"})
	s.Run(set)
	s.await("history db-0", "The disk changed", "now on volume "+second+", which it got from claim "+s.Namespace+"/data-db-1",
		"Before, it had volume "+first+", which claim "+s.Namespace+"/data-db-1 has now", "!never changed")
	rig.OK(t, rig.Is("diskChanged", s.diskChanged("db-0"), "Yes"))
}

func TestHistoryFollowsADiskIntoARenamedSet(t *testing.T) {
	s := newScene(t, fakenode.Driver{Retain: true})
	s.Run(s.Set("db", 1, "data"))
	s.rebind(map[string]string{"data-db-0": "data-pg-0"})
	s.Run(s.Set("pg", 1, "data"))
	s.await("history pg-0", "which it got from claim "+s.Namespace+"/data-db-0", "!never changed")
	s.await("history db-0", "Claim data-db-0 has lost its disk", "which claim "+s.Namespace+"/data-pg-0 has now")
}

func TestRenamedSetThatStartedEmptyIsToldOfItsOldClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	old := "The older claim data-db-0 has a like name, belongs to no StatefulSet now, and still has volume " + s.Volume("data-db-0").ID
	s.kubectl("delete", "sts", "db", "--cascade=foreground")
	s.Run(s.Set("pg", 1, "data"))
	s.await("history pg-0", old, "!never changed")
	s.ordinal("explain", "pg-0").says(old)
}

func TestHistoryHasOneLineForEachHappeningAndTheStepsUnderWide(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	s.await("history db-0", "The disk never changed", "!script", "!removed from within")
	s.paste("kubectl ordinal snapshot db-0 --name safe; kubectl ordinal restore db-0 --from safe").says()
	what := regexp.MustCompile(`(?m)^\d{4}-\S+ \S+ +\S+ +(\w+):`)
	happened := func(got outcome) []string {
		return slices.Sorted(slices.Values(sift.Map(what.FindAllStringSubmatch(got.stdout, -1), func(match []string) string { return match[1] })))
	}
	steps := happened(s.await("history db-0 -o wide", "Kept:", "Swapped:", "Released: as a step of swap", "Found:"))
	brief := happened(s.ordinal("history", "db-0").says())
	rig.OK(t, rig.Is("what happened", strings.Join(brief, " "), "Bound Kept Snapshot Swapped"))
	swapped := regexp.MustCompile(`(?m)^(\S+ \S+) +\S+ +Swapped:`)
	when := func(args ...string) string { return swapped.FindStringSubmatch(s.ordinal(args...).says().stdout)[1] }
	rig.OK(t, rig.Is("the time of the swap", when("history", "db-0"), when("history", "db-0", "-o", "wide")))
	rig.OK(t, rig.Is("whether wide has more", len(steps) > len(brief), true))
}
