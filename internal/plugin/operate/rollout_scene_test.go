//go:build api

package operate_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// watchStops returns a function that lists the sets' pods that have stopped since, in order.
// The test fails if a pod stops while another of its set is down.
func (s scene) watchStops() func() []string {
	from := &client.ListOptions{Namespace: s.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	changes := rig.Must(s.API.Watch(s.t.Context(), &corev1.PodList{}, from))(s.t)
	var mu sync.Mutex
	var stops []string
	var watching sync.WaitGroup
	watching.Go(func() {
		ready, down := map[string]bool{}, map[string]string{}
		for change := range changes.ResultChan() {
			pod, is := change.Object.(*corev1.Pod)
			if !is || pod.Labels[appsv1.PodIndexLabel] == "" {
				continue
			}
			set, now := pod.GenerateName, change.Type != watch.Deleted && lifecycle.PodReady(pod)
			mu.Lock()
			if ready[pod.Name] && !now {
				if down[set] != "" {
					s.t.Errorf("%s has stopped while %s was down", pod.Name, down[set])
				}
				stops, down[set] = append(stops, pod.Name), pod.Name
			} else if now && down[set] == pod.Name {
				down[set] = ""
			}
			mu.Unlock()
			ready[pod.Name] = now
		}
	})
	s.t.Cleanup(func() { changes.Stop(); watching.Wait() })
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(stops)
	}
}

func (s scene) rollouts() []v1alpha1.VolumeRollout {
	s.t.Helper()
	var list v1alpha1.VolumeRolloutList
	rig.OK(s.t, s.API.List(s.t.Context(), &list, client.InNamespace(s.Namespace)))
	return list.Items
}

// awaitRollout waits until the only rollout's phase and progress are as in "Paused 1/3".
func (s scene) awaitRollout(want string) v1alpha1.VolumeRollout {
	s.t.Helper()
	fakenode.Eventually(s.t, func() error {
		var got []string
		for _, r := range s.rollouts() {
			got = append(got, fmt.Sprint(r.Status.Phase, " ", r.Status.Progress))
		}
		return rig.Is("the rollouts", strings.Join(got, ", "), want)
	})
	return s.rollouts()[0]
}

func (s scene) awaitSwapAt(member string, step v1alpha1.Step) {
	s.t.Helper()
	fakenode.Eventually(s.t, func() error {
		return rig.Is("whether "+member+" has a swap at "+string(step), slices.ContainsFunc(s.swaps(), func(sw v1alpha1.VolumeSwap) bool {
			return sw.Spec.MemberNames()[0] == member && sw.Status.Step == step
		}), true)
	})
}

// perMember is what read says of each of the first count members of db.
func perMember[T any](count int, prefix string, read func(string) T) (all []T) {
	for ordinal := range count {
		all = append(all, read(fmt.Sprint(prefix, "db-", ordinal)))
	}
	return all
}

func (s scene) shapes(count int) []string { return perMember(count, "data-", s.shape) }

func (s scene) pvs(count int) []string { return perMember(count, "data-", s.pv) }

func (s scene) podUIDs(count int) []types.UID {
	return perMember(count, "", func(name string) types.UID { return s.AwaitReady(name).UID })
}

// wantAllWrites fails if a claim's volume lacks a write that was acknowledged.
func (s scene) wantAllWrites(claims ...string) {
	s.t.Helper()
	for _, claim := range claims {
		acknowledged := s.Acknowledged(claim)
		has := s.Volume(claim).Writes
		same(s.t, "the writes of "+claim, has[:min(len(has), len(acknowledged))], acknowledged)
	}
}

func (s scene) protect(set string) {
	s.t.Helper()
	var found appsv1.StatefulSet
	rig.OK(s.t, s.Get(set, &found))
	s.kubectl("create", "poddisruptionbudget", set, "--max-unavailable=1", "--selector="+metav1.FormatLabelSelector(found.Spec.Selector))
	s.kubectl("wait", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout=2m", "poddisruptionbudget/"+set)
}

func (s scene) restartController(meanwhile func()) {
	s.t.Helper()
	stopController()
	meanwhile()
	stopController = rig.Must(product.StartController(shared))(s.t)
}

// guide returns a function that starts the next command of a guide's shell blocks. pairs replace the guide's names.
func (s scene) guide(name string, pairs ...string) (next func(more ...string) *call) {
	var lines []string
	page := string(rig.Must(os.ReadFile("../../../docs/guides/" + name + ".md"))(s.t))
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
		lines = append(lines, strings.Split(block[1], "\n")...)
	}
	s.t.Cleanup(func() {
		if len(lines) > 0 && !s.t.Failed() {
			s.t.Errorf("the test has not run %q of the guide", lines)
		}
	})
	return func(more ...string) *call {
		line, _, _ := strings.Cut(strings.NewReplacer(pairs...).Replace(lines[0]), " #")
		lines = lines[1:]
		c, _ := s.shell(strings.Join(append([]string{line, "-n", s.Namespace}, more...), " "))
		return c
	}
}
