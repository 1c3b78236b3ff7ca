package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// BenchmarkSwaps compares an undo that runs alone with twelve at once, and with one beside a hanging webhook.
func BenchmarkSwaps(b *testing.B) {
	const crowd, hanging, rounds = 12, 4, 7
	cluster := rig.Must(stage.Start(stage.Options{Deploy: "../../deploy"}))(b)
	b.Cleanup(cluster.Stop)
	counted := startCountedController(b, cluster)
	jam, members := cluster.NewJam(b, hanging), swappedMembers(b, cluster, crowd)

	var requests, longest, together, jammed figure.Series
	downtime, duration := figure.Series{Name: "one undo alone"}, figure.Series{Name: "one undo alone"}
	for range rounds {
		for n := range 2 {
			before := counted.requestsOnceIdle()
			down, took := undo(b, members[n:n+1])
			requests.Add(counted.requestsOnceIdle() - before)
			downtime.Add(down)
			duration.Add(took)
		}

		down, took := undo(b, members)
		longest.Add(down)
		together.Add(took)

		counted.requestsOnceIdle()
		jam.Hang()
		for n := range 2 {
			down, _ = undo(b, members[n:n+1])
			jammed.Add(down)
		}
		jam.Clear()
	}

	save := func(what string, ours, alone figure.Series, ratio float64) {
		alone.Target = figure.AtMost(ratio)
		figure.Figure{What: what, Unit: "s", Ours: ours, Beside: []figure.Series{alone}}.Save(b)
	}
	save("Longest downtime among 12 undos at once", longest, downtime, 2)
	save("Time for 12 undos at once", together, duration, 6)
	// The webhook must add nothing. The quarter is for the noise between two measurements of one thing.
	save("Downtime in undo, while 4 swaps hang on a webhook", jammed, downtime, 1.25)
	worst := figure.Series{Samples: []float64{requests.Quantile(1)}}
	figure.Figure{What: "API requests for an undo", Unit: "requests", Ours: worst, Target: figure.AtMost(120)}.Save(b)
}

// countedController is the controller's program with its default flags, behind a gate that counts its requests.
type countedController struct {
	b        *testing.B
	running  *process.Process
	requests atomic.Int64
}

func startCountedController(b *testing.B, cluster *stage.Cluster) *countedController {
	c := &countedController{b: b}
	account := rig.Must(cluster.Account("csi-ordinal", controller.Name))(b)
	gate := rig.Must(account.Through(func(reply http.ResponseWriter, request *http.Request, api http.Handler) {
		c.requests.Add(1)
		api.ServeHTTP(reply, request)
	}))(b)
	b.Cleanup(gate.Close)
	program := build(b, "cmd/ordinal-controller")
	c.running = rig.Must(process.Launch(program, "--kubeconfig="+gate.Kubeconfig, "--http-endpoint=127.0.0.1:0"))(b)
	b.Cleanup(c.running.Kill)
	return c
}

// requestsOnceIdle returns the count so far, once the controller has no work and has asked nothing between two looks.
func (c *countedController) requestsOnceIdle() float64 {
	last := int64(-1)
	fakenode.Eventually(c.b, func() error {
		page, err := c.running.Metrics(c.b.Context())
		before := last
		last = c.requests.Load()
		work := rig.Sum(page, "workqueue_depth") + rig.Sum(page, "controller_runtime_active_workers")
		return errors.Join(err, rig.Is("the work that is left", work, 0), rig.Is("requests", last, before))
	})
	return float64(last)
}

const memberClaim = "data-db-0"

// member is the one member of a scene, and the kept PV that an undo takes it back to.
type member struct {
	*stage.Scene
	kept string
}

// swappedMembers have a namespace each, and have been swapped once.
func swappedMembers(b *testing.B, cluster *stage.Cluster, count int) []*member {
	var members []*member
	for range count {
		m := &member{Scene: cluster.NewScene(b, fakenode.Driver{}, 1)}
		m.Create(m.DB)
		members = append(members, m)
	}
	var swaps []*v1alpha1.VolumeSwap
	for n, m := range members {
		m.AwaitReady("db-0")
		swaps = append(swaps, m.nextSwap(v1alpha1.SwapSource{Empty: true}))
		m.Create(swaps[n])
	}
	for n, m := range members {
		m.AwaitSuccess(swaps[n])
	}
	return members
}

// nextSwap is not created yet. It notes the member's present PV as the one to come back to.
func (m *member) nextSwap(from v1alpha1.SwapSource) *v1alpha1.VolumeSwap {
	_, pv := m.Bound(memberClaim)
	m.kept = pv.Name
	return m.NewSwap(from, 0)
}

// undo takes all of members back at once. It returns the longest downtime, and the time until all swaps were Done,
// in seconds. Watches give the times, so that they do not rest on what the controller says.
func undo(b *testing.B, members []*member) (longestDowntime, took float64) {
	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Minute)
	defer cancel()
	var watchers errgroup.Group
	var swaps []*v1alpha1.VolumeSwap
	downtimes, ends := make([]float64, len(members)), make([]time.Time, len(members))
	for n, m := range members {
		old := m.AwaitReady("db-0").UID
		swap := m.nextSwap(v1alpha1.SwapSource{Volumes: map[string]string{memberClaim: m.kept}})
		swaps = append(swaps, swap)
		watchOne := func(kind client.ObjectList, name string) watch.Interface {
			only := client.MatchingFields{"metadata.name": name}
			// From the API server's cache as it is: with an old etcd, a watch from the newest version can time out.
			from := &client.ListOptions{Namespace: m.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
			return rig.Must(m.API.Watch(ctx, kind, from, only))(b)
		}
		pods, steps := watchOne(&corev1.PodList{}, "db-0"), watchOne(&v1alpha1.VolumeSwapList{}, swap.Name)
		watchers.Go(func() error {
			stopped, stopErr := first(pods, func(pod *corev1.Pod) bool { return pod.UID == old && pod.DeletionTimestamp != nil })
			ready, readyErr := first(pods, func(pod *corev1.Pod) bool { return pod.UID != old && lifecycle.PodReady(pod) })
			downtimes[n] = ready.Sub(stopped).Seconds()
			return errors.Join(stopErr, readyErr)
		})
		watchers.Go(func() (err error) {
			ends[n], err = first(steps, func(swap *v1alpha1.VolumeSwap) bool { return swap.Status.Step == v1alpha1.StepDone })
			return err
		})
	}
	start := time.Now()
	for n, m := range members {
		m.Create(swaps[n])
	}
	for n, m := range members {
		m.AwaitSuccess(swaps[n])
	}
	rig.OK(b, watchers.Wait())
	return slices.Max(downtimes), slices.MaxFunc(ends, time.Time.Compare).Sub(start).Seconds()
}

// first returns when changes next shows an object as wanted.
func first[P client.Object](changes watch.Interface, wanted func(P) bool) (time.Time, error) {
	for change := range changes.ResultChan() {
		if change.Type == watch.Error {
			return time.Time{}, fmt.Errorf("watch a %T: %w", *new(P), apierrors.FromObject(change.Object))
		}
		if object, ok := change.Object.(P); ok && wanted(object) {
			return time.Now(), nil
		}
	}
	return time.Time{}, fmt.Errorf("the watch of a %T ended too soon", *new(P))
}
