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

func TestCloneHasEachMembersDataAndEitherSideOutlivesTheOther(t *testing.T) {
	t.Parallel()
	original, first, second := newSwapScene(t, wrapped), newSwapScene(t, wrapped), newSwapScene(t, wrapped)
	original.create(newSet(2, wrapped.name(), nil))
	var writers []writer
	var disks []volume
	for ordinal := range 2 {
		w, v := original.awaitWriting(memberName(ordinal), memberClaim(ordinal))
		writers, disks = append(writers, w), append(disks, v)
	}
	original.ordinal("snapshot", "sts/db", "--name", "x")
	startsOnTheData := func(s *scene) {
		s.create(newSet(2, wrapped.name(), nil))
		for ordinal, earlier := range writers {
			w, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
			s.wantTurns(v, earlier, w)
		}
	}
	original.ordinal("clone", "sts/db", "--from", "x", "--to-namespace", first.namespace)
	startsOnTheData(first)
	first.expireKept()
	first.deleteWorkloads()
	original.awaitMoreWrites(disks...)

	original.ordinal("clone", "sts/db", "--from", "x", "--to-namespace", second.namespace)
	original.delete("volumesnapshot/data-db-0-x", "volumesnapshot/data-db-1-x")
	original.deleteWorkloads()
	startsOnTheData(second)
}
