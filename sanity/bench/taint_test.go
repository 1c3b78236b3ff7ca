package bench

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

// BenchmarkTaint times from an out-of-service taint that lasts 100 ms until its node has no hold left.
func BenchmarkTaint(b *testing.B) {
	const nodes, lasts = 9, 100 * time.Millisecond
	w := newWorld(b)
	w.grow(nodes)
	w.startController()
	var took figure.Series
	for n := range nodes {
		node := &corev1.Node{}
		rig.OK(b, w.api.Get(b.Context(), client.ObjectKey{Name: fmt.Sprint("node-", n)}, node))
		start := time.Now()
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute}}
		rig.OK(b, w.api.Update(b.Context(), node))
		time.Sleep(lasts)
		node.Spec.Taints = nil
		rig.OK(b, w.api.Update(b.Context(), node))
		rig.Eventually(b, func() error {
			var holds v1alpha1.VolumeHoldList
			rig.OK(b, w.api.List(b.Context(), &holds, client.MatchingFields{"spec.node": node.Name}))
			return rig.Is("holds of "+node.Name, len(holds.Items), 0)
		})
		took.Add(time.Since(start).Seconds())
	}
	// The target is for every node, so the worst one stands for all.
	worst := figure.Series{Samples: []float64{took.Quantile(1)}}
	figure.Figure{What: "End of a node's holds after a taint of 100 ms", Unit: "s", Ours: worst, Target: figure.AtMost(5)}.Save(b)
}
