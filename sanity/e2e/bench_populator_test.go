//go:build e2e && full

package e2e

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

// BenchmarkPopulator times a new set of one member until that is Ready, with and without the populator.
// A sample is how much later the populated member is Ready than the plain one of the same round.
func BenchmarkPopulator(b *testing.B) {
	s := newSwapScene(b, unwrapped)
	var immediate, late, steered figure.Series
	const rounds = 5
	for range rounds {
		plain := s.startTime(newSet(1, unwrapped.immediateClass(), nil))
		immediate.Add(s.startTime(populated(newSet(1, unwrapped.immediateClass(), nil))) - plain)

		plain = s.startTime(newSet(1, unwrapped.name(), nil))
		late.Add(s.startTime(populated(newSet(1, unwrapped.name(), nil))) - plain)
		elsewhere := populated(newSet(1, unwrapped.name(), map[string]string{v1alpha1.ZonesAnnotation: zoneB}))
		prefer(&elsewhere.Spec.Template.Spec, "n1")
		steered.Add(s.startTime(elsewhere) - plain)
	}
	for _, f := range []figure.Figure{
		{What: "Populator's delay, Immediate binding", Ours: immediate},
		{What: "Populator's delay, late binding", Ours: late},
		{What: "Populator's delay, late binding in another zone than the scheduler's", Ours: steered},
	} {
		f.Unit, f.Target = "s", figure.AtMost(3)
		f.Save(b)
	}
}

// startTime is in seconds. It returns once the set and its claim have gone again.
func (s *scene) startTime(set *appsv1.StatefulSet) float64 {
	pods := s.watchPods()
	defer pods.changes.Stop()
	start := time.Now()
	s.create(set)
	ready := pods.until("db-0 is Ready", func(pod *corev1.Pod) bool {
		return len(pod.OwnerReferences) > 0 && pod.OwnerReferences[0].UID == set.UID && lifecycle.PodReady(pod)
	})
	s.delete("statefulset/db", "pvc/data-db-0")
	return ready.Sub(start).Seconds()
}
