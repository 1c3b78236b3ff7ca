//go:build e2e

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestWipedRedisMemberIsRestoredAlone(t *testing.T) {
	t.Parallel()
	restoreWipedRedisMember(t, wrapped)
}

func restoreWipedRedisMember(t *testing.T, d *driver) {
	s := newSwapScene(t, d)
	set := s.startRedis()
	for _, member := range []string{"redis-0", "redis-1", "redis-2"} {
		s.redis(member, "mset", "early", "x", "of-"+member, "x")
	}
	s.ordinal("snapshot", "sts/redis", "--name", "safe")
	others := []writer{writerOf(s.pod("redis-0")), writerOf(s.pod("redis-2"))}
	for _, other := range others {
		s.redis(other.name, "set", "late", "x")
	}
	wiped := s.awaitVolume("data-redis-1")
	s.redis("redis-1", "flushall")
	s.wantKeys("redis-1")

	s.ordinal("restore", "redis-1", "--from", "safe")
	s.wantKeys("redis-1", "early", "of-redis-1")
	s.awaitState(wiped, v1alpha1.Kept)

	restored := s.awaitVolume("data-redis-1")
	s.redis("redis-1", "set", "between", "x")
	s.ordinal("restore", "redis-1", "--from", "safe")
	s.wantKeys("redis-1", "early", "of-redis-1")

	s.ordinal("undo", "redis-1")
	s.wantKeys("redis-1", "between", "early", "of-redis-1")
	if got := s.awaitVolume("data-redis-1"); got != restored {
		t.Errorf("after undo the volume is %v, want %v", got, restored)
	}
	s.awaitState(restored, v1alpha1.Created)

	for _, other := range others {
		s.wantUndisturbed(other)
		s.wantKeys(other.name, "early", "late", "of-"+other.name)
	}
	var now appsv1.StatefulSet
	must(t, s.get("redis", &now))
	if now.UID != set.UID || now.Generation != set.Generation {
		t.Errorf("the set is %s at generation %d, want %s at %d", now.UID, now.Generation, set.UID, set.Generation)
	}
	s.wantNoRefusal()
}

func (s *scene) startRedis() (set appsv1.StatefulSet) {
	s.t.Helper()
	manifest, err := os.ReadFile("testdata/redis.yaml")
	must(s.t, err)
	_, err = admin.KubectlWithInput(strings.ReplaceAll(string(manifest), reference.DefaultName, s.driver.name()), "create", "--namespace", s.namespace, "-f", "-")
	must(s.t, err)
	s.kubectl("rollout", "status", "--timeout", patience.String(), "statefulset/redis")
	must(s.t, s.get("redis", &set))
	return set
}

func (s *scene) redis(pod string, command ...string) string {
	s.t.Helper()
	return s.kubectl(append([]string{"exec", pod, "--", "redis-cli", "-e"}, command...)...)
}

// wantKeys does not wait: a verb returns only once the member is Ready.
func (s *scene) wantKeys(pod string, want ...string) {
	s.t.Helper()
	if got := slices.Sorted(strings.FieldsSeq(s.redis(pod, "keys", "*"))); !slices.Equal(got, want) {
		s.t.Fatalf("keys of %s = %q, want %q", pod, got, want)
	}
}

// wantUndisturbed fails if the pod has been replaced, restarted or told to stop.
func (s *scene) wantUndisturbed(w writer) {
	s.t.Helper()
	pod := s.pod(w.name)
	if pod.UID != w.uid || pod.DeletionTimestamp != nil || pod.Status.ContainerStatuses[0].RestartCount > 0 {
		s.t.Fatalf("%s is %s, deleted at %v, with the containers %+v; want %s still running", w.name, pod.UID, pod.DeletionTimestamp, pod.Status.ContainerStatuses, w.uid)
	}
}
