//go:build e2e

package e2e

import "testing"

// partitionStories live through two steps: n2 is cut off, and then reconnected.
var partitionStories = map[string]story{
	"ReplacementWaitsUntilTheOldPodHasStopped": replacementWaitsUntilTheOldPodHasStopped,
	"BareDriverLetsOldAndNewPodWrite":          bareDriverLetsOldAndNewPodWrite,
}

func TestPartition(t *testing.T) {
	t.Cleanup(func() {
		lab(t, "heal", "n2")
		awaitSchedulable(t, "n2")
	})
	share(t, partitionStories, func() {
		lab(t, "cut", "n2")
		awaitUnreachable(t, "n2")
	}, func() {
		lab(t, "heal", "n2")
	})
}

func replacementWaitsUntilTheOldPodHasStopped(t *testing.T, next func()) {
	s := newScene(t, wrapped)
	old, v := s.startMemberOn("n2")

	next()
	s.forceDelete("db-0")
	s.awaitRefusal("db-0", "n2")
	s.awaitMoreWrites(v)
	s.wantTurns(v, old)

	next()
	replacement, _ := s.awaitWriting("db-0", "data-db-0")
	s.wantNode("db-0", "n1")
	s.awaitMoreWrites(v)
	s.wantTurns(v, old, replacement)
}

func bareDriverLetsOldAndNewPodWrite(t *testing.T, next func()) {
	s := newScene(t, bare)
	_, v := s.startMemberOn("n2")

	next()
	s.forceDelete("db-0")
	s.awaitWritingInTurn(v)
}
