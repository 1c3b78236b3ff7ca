//go:build e2e && full

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// The scale-up comes while the swap still runs, which is when an empty volume could be handed out.
func TestNewReplicaStartsOnItsPeersData(t *testing.T) {
	t.Parallel()
	onEach(t, []*driver{bare, wrapped}, func(t *testing.T, d *driver) {
		s := newSwapScene(t, d)
		s.create(newSet(1, d.name(), nil))
		peer, _ := s.awaitWriting("db-0", "data-db-0")
		s.ordinal("snapshot", "db-0", "--name", "x")

		s.ordinal("restore", "db-1", "--from-snapshot", "data-db-0-x")
		s.ordinal("restore", "db-2", "--from", "x", "--of", "db-0", "--wait=false")
		eventually(t, "the swap has created the claim", func() error { return s.get("data-db-2", &corev1.PersistentVolumeClaim{}) })
		s.kubectl("scale", "statefulset/db", "--replicas=3")
		for _, ordinal := range []int{1, 2} {
			var first corev1.Pod
			eventually(t, "the set has created the pod", func() error { return s.get(memberName(ordinal), &first) })
			_, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
			s.wantTurns(v, peer, writerOf(&first))
		}
		s.kubectl("wait", "volumeswaps", "--all", "--for=condition=Succeeded", "--timeout", patience.String())
		s.wantUndisturbed(peer)
	})
}
