//go:build api

package inspect_test

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

func TestReleaseHoldFreesAVolumeAndSaysWhoAndWhy(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	_, pv := s.Bound("data-db-0")
	dead, next := s.Node("a"), s.Node("b")
	rig.OK(t, s.take(pv, dead))
	s.await("history db-0", "Held:")
	admin := s.as("alice", "ordinal-viewer", "ordinal-admin")
	admin.await("list", dead)

	admin.ordinal("release-hold", "db-0", "--node", next, "--reason", "off").fails("nothing was changed", "holders: "+dead)
	admin.ordinal("release-hold", "db-0", "--node", dead, "--reason", " ").fails("--reason")
	s.as("bob", "ordinal-viewer").ordinal("release-hold", "db-0", "--node", dead, "--reason", "off").fails("could not be noted")
	rig.OK(t, rig.Is("refused while held", s.take(pv, next) != nil, true))

	admin.ordinal("release-hold", "db-0", "--node", dead, "--reason", "powered off\x1b, ticket 7").says("Ended the hold of node " + dead)
	rig.OK(t, s.take(pv, next))
	who, why := "system:serviceaccount:"+s.Namespace+":alice ended the hold", `powered off\x1b, ticket 7`
	s.ordinal("history", "db-0").says("HoldEnded: "+who, why)
	s.paste("kubectl events --for pvc/data-db-0").says("HoldEnded", who, why)
}
