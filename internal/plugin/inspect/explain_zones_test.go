//go:build api

package inspect_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
)

func TestExplainOffersNoMoveThatSpreadForbids(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	set := s.Set("db", 3, "data")
	set.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: set.Spec.Selector,
	}}
	s.Run(set)
	s.Cordon(s.Node("a"))
	s.DeletePod("db-0")
	s.await("explain db-0", "different zones").says("topology spread constraint", "kubectl uncordon "+s.Node("a"), "!ordinal move")
	s.AddNode("d", "d")
	s.follow(s.await("explain db-0", "Repair: Move it"), mends)
	s.await("explain db-0", "healthy", s.Node("d"))
}
