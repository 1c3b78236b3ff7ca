//go:build e2e && full

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

// The drivers of the benchmarks stage, so a hold can outlast its pod. The proxy has the shipped waits, and serves no metrics.
var (
	shipped = &driver{
		ID: "shipped", Wrapped: true, DriverFlags: []string{"--stage"},
		InjectFlags: []string{"--proxy-arg=--hold-wait=90s", "--proxy-arg=--sweep-interval=75s", "--proxy-arg=--http-endpoint="},
	}
	unwrapped = &driver{ID: "unwrapped", DriverFlags: []string{"--stage"}}
	// The stock way to enforce ReadWriteOnce: the attacher marks volumes attached, and the driver does nothing.
	stockAttacher = &driver{ID: "stock-attacher", AttachRequired: true, DriverFlags: []string{"--stage"}}
)

// podsOf follows a scene's pods, so that a time is taken when a change is stored and not at the next poll.
type podsOf struct {
	*scene
	changes watch.Interface
}

func (s *scene) watchPods() podsOf {
	watcher, err := client.NewWithWatch(admin.Config, client.Options{Scheme: api.Scheme(), Mapper: api.RESTMapper()})
	must(s.t, err)
	// From the cache as it is: on an old etcd, a watch from the latest version can fail while no pod changes.
	changes, err := watcher.Watch(context.Background(), &corev1.PodList{}, &client.ListOptions{Namespace: s.namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	must(s.t, err)
	return podsOf{s, changes}
}

// until returns the time of the next change that passes.
func (p podsOf) until(what string, pass func(*corev1.Pod) bool) time.Time {
	for deadline := time.After(patience); ; {
		select {
		case change := <-p.changes.ResultChan():
			if pod, ok := change.Object.(*corev1.Pod); !ok {
				p.t.Fatalf("the watch ended before %s: %v", what, change.Object)
			} else if pass(pod) {
				return time.Now()
			}
		case <-deadline:
			p.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// BenchmarkHandover times a pod that is created on another node just after the volume's last user has gone.
func BenchmarkHandover(b *testing.B) {
	series := []figure.Series{{}, {Name: "the bare driver", Target: figure.AtMost(2)}, {Name: "the stock attacher", Target: figure.AtMost(0.1)}}
	var scenes []*scene
	for _, d := range []*driver{shipped, unwrapped, stockAttacher} {
		s := newScene(b, d)
		s.create(newClaim("data", d.name()), newWriter("user-0", "n1", "data"))
		s.awaitWriting("user-0", "data")
		scenes = append(scenes, s)
	}
	for round := range 9 {
		for i, s := range scenes {
			s.delete(fmt.Sprint("pod/user-", round))
			next, pods := newWriter(fmt.Sprint("user-", round+1), nodes[(round+1)%2], "data"), s.watchPods()
			start := time.Now()
			s.create(next)
			running := pods.until(next.Name+" runs", func(pod *corev1.Pod) bool { return pod.UID == next.UID && pod.Status.Phase == corev1.PodRunning })
			pods.changes.Stop()
			series[i].Add(running.Sub(start).Seconds())
		}
	}
	figure.Figure{What: "Handover to another node", Unit: "s", Ours: series[0], Beside: series[1:]}.Save(b)
}

// BenchmarkDowntime times a member from when its pod is told to stop until the next one is Ready.
// The volume is nearly empty, so the driver's copying takes no time worth subtracting.
func BenchmarkDowntime(b *testing.B) {
	s := newSwapScene(b, shipped)
	s.create(newSet(1, shipped.name(), nil))
	s.awaitWriting("db-0", "data-db-0")
	s.ordinal("snapshot", "db-0", "--name", "early")
	var restores, moves figure.Series
	restarts := figure.Series{Name: "a restart of its pod"}
	const rounds = 9
	for round := range rounds {
		// Kubelet looks at its containers once a second, and each run ends on such a look. With no offset, every
		// stop of one kind would fall at the same point of that second, which alone moves a median by up to a second.
		offset := time.Duration(round) * time.Second / rounds
		restarts.Add(s.downtime(offset, func() error { return api.Delete(context.Background(), s.pod("db-0")) }))
		restores.Add(s.downtime(offset, func() error { return outcome(s.try("restore", "db-0", "--from", "early")) }))
		target := map[string]string{zoneA: zoneB, zoneB: zoneA}[s.awaitVolume("data-db-0").zone]
		moves.Add(s.downtime(offset, func() error { return outcome(s.try("move", "db-0", "--zone", target)) }))
	}
	restarts.Target = figure.AtMost(1.5)
	figure.Figure{What: "Downtime in restore", Unit: "s", Ours: restores, Beside: []figure.Series{restarts}}.Save(b)
	restarts.Target = figure.AtMost(2.5)
	figure.Figure{What: "Downtime in move", Unit: "s", Ours: moves, Beside: []figure.Series{restarts}}.Save(b)
}

func outcome(_ string, err error) error { return err }

// downtime is in seconds. It calls act after offset, and returns once act has, and the new pod has written.
func (s *scene) downtime(offset time.Duration, act func() error) float64 {
	old, pods := s.pod("db-0").UID, s.watchPods()
	defer pods.changes.Stop()
	done := make(chan error, 1)
	time.AfterFunc(offset, func() { done <- act() })
	stopped := pods.until("db-0 is told to stop", func(pod *corev1.Pod) bool { return pod.UID == old && pod.DeletionTimestamp != nil })
	ready := pods.until("db-0 is Ready again", func(pod *corev1.Pod) bool { return pod.UID != old && lifecycle.PodReady(pod) })
	must(s.t, <-done)
	s.awaitWriting("db-0", "data-db-0")
	return ready.Sub(stopped).Seconds()
}

// BenchmarkMemory reads resident memory while one node holds 100 volumes, through two sweeps.
func BenchmarkMemory(b *testing.B) {
	s := newScene(b, shipped)
	pod := newWriter("many", "n2", "data")
	s.create(newClaim("data", shipped.name()))
	for n := range 99 {
		name := fmt.Sprint("more-", n)
		s.create(newClaim(name, shipped.name()))
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}})
		pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
	}
	s.create(pod)
	s.awaitWriting("many", "data")
	if held := len(s.holds()); held < len(pod.Spec.Volumes) {
		b.Fatalf("%d volumes are held, want %d", held, len(pod.Spec.Volumes))
	}
	proxy := s.pid("ordinal-proxy", s.nodePod("n2").UID)
	provisioner := s.pid("csi-provisioner", s.driverPods(client.MatchingLabels{"app.kubernetes.io/component": "controller"})[0].UID)
	ours, theirs := figure.Series{}, figure.Series{Name: "csi-provisioner"}
	sample := func(into *figure.Series, pid int) {
		resident, err := figure.Resident.Of(pid)
		must(b, err)
		into.Add(resident)
	}
	for tick := time.Tick(5 * time.Second); len(ours.Samples) < 31; <-tick {
		sample(&ours, proxy)
		sample(&theirs, provisioner)
	}
	figure.Figure{What: "Node proxy's memory, 100 volumes held", Unit: "MB", Ours: ours, Beside: []figure.Series{theirs}, Target: figure.AtMost(35)}.Save(b)
}

// pid finds a program of a pod among this machine's processes, by the pod's files in its mount table.
func (s *scene) pid(program string, pod types.UID) int {
	names, err := filepath.Glob("/proc/[0-9]*/comm")
	must(s.t, err)
	for _, file := range names {
		if name, _ := os.ReadFile(file); strings.TrimSpace(string(name)) != program { // it may have ended
			continue
		}
		if table, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "mountinfo")); strings.Contains(string(table), string(pod)+"/etc-hosts") {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			must(s.t, err)
			return pid
		}
	}
	s.t.Fatalf("pod %s runs no %s", pod, program)
	return 0
}
