//go:build e2e && full

package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestSnapshotThatKubernetesDoesNotKnowIsRestoredByItsHandle(t *testing.T) {
	t.Parallel()
	s := newSwapScene(t, bare)
	s.startRedis()
	s.redis("redis-0", "set", "early", "x")
	s.ordinal("snapshot", "redis-0", "--name", "console")
	source := s.awaitVolume("data-redis-0")
	handle := s.madeFrom("snapshots", source.id)[0]
	forget := func(policy string) {
		content := s.kubectl("get", "volumesnapshots", "-o", "jsonpath={.items[0].status.boundVolumeSnapshotContentName}")
		if policy != "" {
			kubectl(t, "patch", "volumesnapshotcontent", content, "--type=merge", "-p", `{"spec": {"deletionPolicy": "`+policy+`"}}`)
		}
		s.kubectl("delete", "volumesnapshots", "--all")
		kubectl(t, "delete", "volumesnapshotcontent", content, "--ignore-not-found")
	}
	forget("Retain")
	s.redis("redis-0", "flushall")

	if said, err := s.try("restore", "redis-0", "--from-handle", "mistyped"); err == nil || !strings.Contains(said, `has no snapshot "mistyped"`) {
		t.Fatalf("a wrong handle gave %v:\n%s", err, said)
	}
	s.kubectl("wait", "--for=delete", "volumesnapshots", "--all", "--timeout", patience.String())

	s.ordinal("restore", "redis-0", "--from-handle", handle)
	s.wantKeys("redis-0", "early")
	forget("")
	if left := s.madeFrom("snapshots", source.id); !slices.Contains(left, handle) {
		t.Fatalf("the storage has the snapshots %q, want %s still there", left, handle)
	}

	s.ordinal("restore", "redis-1", "--from-handle", handle)
	s.wantKeys("redis-1", "early")
	forget("Delete")
}
