//go:build api

package stories

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const (
	copyToZone  verb = "move --method copy --zone"
	copyToClass verb = "move --method copy --class"
	shrink      verb = "move --size"
)

var (
	copies       = []verb{copyToZone, copyToClass, shrink}
	killReceiver = event{"kill the receiver", func(r *run) { r.killMovers("-send") }}
	// moverFaults take a swap's own pods away. One pod that does both ends counts as either.
	moverFaults = []event{
		{"kill the sender", func(r *run) { r.killMovers("-receive") }},
		killReceiver,
		{"delete the movers", func(r *run) { r.deleteMovers() }},
		{"delete the movers by force", func(r *run) { r.deleteMovers(client.GracePeriodSeconds(0)) }},
	}
)

// pauseInCopy is mostly where movers run. They start late in Prepare.
func pauseInCopy(random *rand.Rand, otherwise pause) pause {
	return oneOf(random, otherwise, otherwise, whileCopying, whileCopying,
		pause{step: v1alpha1.StepPrepare, writes: 12 + random.IntN(10)},
		pause{step: v1alpha1.StepStop, writes: random.IntN(4)},
		pause{step: v1alpha1.StepCopy, writes: random.IntN(8)})
}

// interruptedCopy is a story that no seed changes, so that even a few stories show one copy that is switched and one that is put back.
func interruptedCopy(at pause) story {
	return story{driver: drivers[0], replicas: 1, tools: true, events: []event{
		{fmt.Sprint(copyToZone, ", ", at), func(r *run) { r.startSwap(copyToZone, "168h", at) }},
		killReceiver,
		{"kubelet reports that", (*run).awaitFailedMover},
	}}
}

// askForCopy fills in the spec for one of copies.
func (r *run) askForCopy(chosen verb, spec *v1alpha1.SwapSpec) {
	data := v1alpha1.CustomSource{Current: true, Method: v1alpha1.ByCopy}
	switch chosen {
	case copyToClass:
		data.StorageClasses = map[string]string{}
		for _, claim := range r.claims {
			data.StorageClasses[claim] = r.otherClass
		}
	case shrink:
		data.Method, data.Sizes = v1alpha1.Auto, map[string]v1alpha1.Size{r.claims[0]: "512Mi"}
	default:
		spec.To = r.otherZone()
	}
	spec.From = data.Source()
}

func (r *run) movers() []corev1.Pod {
	var pods corev1.PodList
	r.List(&pods, client.HasLabels{v1alpha1.MoverLabel})
	return pods.Items
}

// killMovers spares the pod whose name has this ending.
func (r *run) killMovers(spared string) {
	for _, pod := range slices.DeleteFunc(r.movers(), func(pod corev1.Pod) bool { return strings.HasSuffix(pod.Name, spared) }) {
		r.KillMover(pod.UID)
		r.moversLost++
	}
}

func (r *run) awaitFailedMover() {
	fakenode.Eventually(r.t, func() error {
		failed := slices.ContainsFunc(r.movers(), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed })
		return rig.Is("whether a mover has failed", failed, true)
	})
}

func (r *run) deleteMovers(options ...client.DeleteOption) {
	for _, pod := range r.movers() {
		rig.OK(r.t, client.IgnoreNotFound(r.API.Delete(r.t.Context(), &pod, options...)))
		r.moversLost++
	}
}
