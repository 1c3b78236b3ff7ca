//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// takeTurns has two members count together: db-0 logs the even numbers and db-1 the odd ones, each once the other has logged the last.
const takeTurns = `trap exit TERM; n=${HOSTNAME##*-}; : >/turns/0
while :; do
  until [ -e /turns/$n ]; do sleep 0.02; done
  echo "$HOSTNAME $POD_UID $n" >>/data/log; : >/turns/$(( n + 1 )); n=$(( n + 2 ))
done`

// recipe is the hook that the guide gives under a heading.
func recipe(t testing.TB, heading string) string {
	t.Helper()
	guide, err := os.ReadFile("../../docs/guides/snapshots.md")
	must(t, err)
	found := regexp.MustCompile("(?s)\n### " + heading + "\n.*?```sh\n(.*?)```").FindSubmatch(guide)
	if found == nil {
		t.Fatalf("the guide has no recipe %q", heading)
	}
	return string(found[1])
}

// patientHook keeps a busy machine from running into the default time limit.
var patientHook = "--hook-timeout=" + patience.String()

func TestMembersThatWriteInTurnAgreeAfterATogetherSnapshot(t *testing.T) {
	t.Parallel()
	s := newSwapScene(t, wrapped)
	set := newSet(2, wrapped.name(), map[string]string{v1alpha1.HookAnnotation: recipe(t, "Any application")})
	pod := &set.Spec.Template.Spec
	pod.ShareProcessNamespace, pod.Containers[0].Command[2] = new(true), takeTurns
	shared := &corev1.HostPathVolumeSource{Path: "/mnt/storage/" + s.namespace, Type: new(corev1.HostPathDirectoryOrCreate)}
	pod.Volumes = []corev1.Volume{{Name: "turns", VolumeSource: corev1.VolumeSource{HostPath: shared}}}
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "turns", MountPath: "/turns"})
	s.create(set)
	even, evenVolume := s.awaitWriting("db-0", "data-db-0")
	odd, oddVolume := s.awaitWriting("db-1", "data-db-1")

	s.ordinal("snapshot", "sts/db", "--name", "one-point", "--together", patientHook)
	s.awaitMoreWrites(evenVolume, oddVolume)
	s.ordinal("restore", "sts/db", "--from", "one-point")
	a, b := s.lastCount(even), s.lastCount(odd)
	if a-b != 1 && b-a != 1 {
		t.Errorf("the restored members have counted to %d and %d, want one apart", a, b)
	}
}

// lastCount is the last number that a pod has logged, as its member's present volume has it.
func (s *scene) lastCount(w writer) (last int) {
	s.t.Helper()
	for _, line := range s.storedLines("volumes", s.awaitVolume("data-"+w.name).id, "data", "log") {
		if digits, own := strings.CutPrefix(line, w.name+" "+string(w.uid)+" "); own {
			n, err := strconv.Atoi(digits)
			must(s.t, err)
			last = n
		}
	}
	return last
}
