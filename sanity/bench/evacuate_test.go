package bench

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// BenchmarkEvacuation compares the evacuation of a zone with that of one ten times as large, and its downtime with a single move's.
// The controller and the plugin are the programs, with their default flags.
func BenchmarkEvacuation(b *testing.B) {
	const few, many, singles = 20, 200, 5
	cluster := rig.Must(fakenode.Start(fakenode.Options{}))(b)
	b.Cleanup(cluster.Stop)
	rig.OK(b, cluster.ApplyKustomize("../../deploy"))
	account := rig.Must(cluster.Account("csi-ordinal", controller.Name))(b)
	running := rig.Must(process.Launch(build(b, "cmd/ordinal-controller"), "--kubeconfig="+account.Kubeconfig, "--leader-election"))(b)
	b.Cleanup(running.Kill)
	plugin := build(b, "cmd/kubectl-ordinal")
	ordinal := func(members int, args ...string) (took figure.Series, downtimes []float64) {
		stop, start := watchDowntimes(b, cluster), time.Now()
		said, err := exec.CommandContext(b.Context(), plugin, append(args, "--yes", "--kubeconfig="+cluster.Kubeconfig)...).CombinedOutput()
		if took.Add(time.Since(start).Seconds()); err != nil {
			b.Fatalf("%q: %v\n%s", args, err, said)
		}
		return took, stop(members)
	}

	small := fillZone(b, cluster, "small", few)
	fillZone(b, cluster, "large", many)
	smallTook, _ := ordinal(few, "evacuate", "--zone=small", "-A")
	single := figure.Series{Name: "a single move", Target: figure.AtMost(2)}
	for n := range singles {
		_, downtimes := ordinal(1, "move", fmt.Sprintf("db%d-0", n), "--namespace", small[0].Namespace)
		single.Add(downtimes[0])
	}
	largeTook, downtimes := ordinal(many, "evacuate", "--zone=large", "-A")

	smallTook.Name, smallTook.Target = fmt.Sprint(few, " workloads"), figure.AtMost(12)
	figure.Figure{What: fmt.Sprintf("Time to evacuate %d workloads", many), Unit: "s", Ours: largeTook,
		Beside: []figure.Series{smallTook}}.Save(b)
	all := figure.Series{Samples: downtimes}
	b.Logf("downtimes in the large evacuation: median %.2f s, 90th percentile %.2f s", all.Median(), all.Quantile(0.9))
	longest := figure.Series{Samples: []float64{all.Quantile(1)}}
	figure.Figure{What: "Longest downtime in that evacuation", Unit: "s", Ours: longest, Beside: []figure.Series{single}}.Save(b)
}

// fillZone starts sets of one member in a zone. Each ten have a namespace, a node there, and three nodes elsewhere.
func fillZone(b *testing.B, cluster *fakenode.Cluster, zone string, sets int) (worlds []*fakenode.World) {
	const perWorld = 10
	for range sets / perWorld {
		w := cluster.NewWorld(b, fakenode.Driver{})
		w.AddNode(zone, zone)
		w.CordonZones()
		for n := range perWorld {
			w.Create(w.Set(fmt.Sprint("db", n), 1, "data"))
		}
		worlds = append(worlds, w)
	}
	for _, w := range worlds {
		for n := range perWorld {
			w.AwaitReady(fmt.Sprintf("db%d-0", n))
		}
		w.UncordonZones()
	}
	return worlds
}

// watchDowntimes notes the seconds from each pod's deletion until its successor is Ready. stop returns them once there are count.
func watchDowntimes(b *testing.B, cluster *fakenode.Cluster) (stop func(count int) []float64) {
	ctx, cancel := context.WithCancel(b.Context())
	changes := rig.Must(cluster.API.Watch(ctx, &corev1.PodList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))(b)
	var mu sync.Mutex
	var downtimes []float64
	go func() {
		stopped := map[client.ObjectKey]time.Time{}
		for change := range changes.ResultChan() {
			pod, is := change.Object.(*corev1.Pod)
			if !is {
				continue
			}
			key := client.ObjectKeyFromObject(pod)
			if since, down := stopped[key]; !down && pod.DeletionTimestamp != nil {
				stopped[key] = time.Now()
			} else if down && lifecycle.PodReady(pod) {
				mu.Lock()
				downtimes = append(downtimes, time.Since(since).Seconds())
				mu.Unlock()
				delete(stopped, key)
			}
		}
	}()
	return func(count int) []float64 {
		defer cancel()
		fakenode.Eventually(b, func() error {
			mu.Lock()
			defer mu.Unlock()
			return rig.Is("the members that have stopped and come back", len(downtimes), count)
		})
		return downtimes
	}
}
