package member_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestSetNamesMissNoSetThatMatches(t *testing.T) {
	for _, c := range []struct{ template, set string }{{"data", "db"}, {"a", "b-c"}, {"a-b", "c"}, {"a--b", "c-1"}, {"a.b", "c--d"}} {
		set := rig.Set("ns", c.set, nil, c.template)
		claim := rig.ClaimOf(set, c.template, 0)
		rig.OK(t, rig.Is("the slots of "+claim.Name, len(member.Match(claim, []*appsv1.StatefulSet{set})), 1))
		if names := member.SetNames(claim.Name); !slices.Contains(names, c.set) {
			t.Errorf("SetNames(%q) = %q, want %q among them", claim.Name, names, c.set)
		}
	}
	for _, claim := range []string{"data", "db-0", "data-db", "data-db-01", "7"} {
		if names := member.SetNames(claim); names != nil {
			t.Errorf("SetNames(%q) = %q, want none", claim, names)
		}
	}
}
