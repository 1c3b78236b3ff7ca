package rewrite_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// firstZones asks for each member's volume as the provisioner does under Immediate binding, and returns where each went.
func (s *scene) firstZones(template string, offered ...string) string {
	s.t.Helper()
	var got []string
	for ordinal := range int(*s.set.Spec.Replicas) {
		first := ordinal % len(offered)
		sent := s.sent(rig.Request(s.claim(template, ordinal), slices.Concat(offered[first:], offered[:first])...))
		got = append(got, sent.GetAccessibilityRequirements().GetPreferred()[0].GetSegments()[rig.ZoneKey])
	}
	return strings.Join(got, "")
}

// pool keeps the pod to the nodes of these zones.
func (s *scene) pool(nodes map[string]*corev1.Node, zones ...string) {
	s.set.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "db"}
	for _, zone := range zones {
		nodes[zone].Labels["pool"] = "db"
	}
}

func TestSetStaysSpreadWhileAZoneIsAway(t *testing.T) {
	tainted := func(key string) func(*scene) {
		return func(s *scene) {
			s.nodes("a", "b", "c")["a"].Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	for name, c := range map[string]struct {
		arrange func(*scene)
		want    string
	}{
		"cordoned":                      {func(s *scene) { s.nodes("a", "b", "c")["a"].Spec.Unschedulable = true }, "abc"},
		"not ready":                     {tainted(corev1.TaintNodeNotReady), "abc"},
		"being scaled down":             {tainted("ToBeDeletedByClusterAutoscaler"), "abc"},
		"scaled to zero":                {func(s *scene) { s.nodes("b", "c") }, "abc"},
		"scaled to zero, with a pool":   {func(s *scene) { s.pool(s.nodes("b", "c"), "b", "c") }, "abc"},
		"the pool is pinned to a zone":  {func(s *scene) { s.pool(s.nodes("b", "c"), "b") }, "bbb"},
		"two members, in a pool of two": {func(s *scene) { s.pool(s.nodes("a", "b", "c"), "b", "c"); s.set.Spec.Replicas = new(int32(2)) }, "cb"},
		"six members, in a pool of two": {func(s *scene) { s.pool(s.nodes("a", "b", "c"), "b", "c"); s.set.Spec.Replicas = new(int32(6)) }, "bbccbc"},
		"the pod is pinned to a zone": {func(s *scene) {
			s.nodes("b", "c")
			s.set.Spec.Template.Spec.NodeSelector = map[string]string{rig.ZoneKey: "c"}
		}, "ccc"},
		"the pod is pinned to the empty zone": {func(s *scene) {
			s.nodes("b", "c")["b"].Labels[corev1.LabelTopologyZone] = "b"
			s.set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: "a"}
		}, "aaa"},
		"the pool is away, and members repel each other": {func(s *scene) {
			s.pool(s.nodes("a", "b", "c"), "b", "c")
			terms := []corev1.PodAffinityTerm{{TopologyKey: rig.ZoneKey, LabelSelector: s.set.Spec.Selector}}
			s.set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
		}, "abc"},
		"the pool is away, and three zones are required": {func(s *scene) {
			s.pool(s.nodes("a", "b", "c"), "b", "c")
			s.set.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, MinDomains: new(int32(3)), TopologyKey: rig.ZoneKey, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: s.set.Spec.Selector,
			}}
		}, "abc"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, nil, "log")
			c.arrange(s)
			rig.OK(t, rig.Is("the zones of the data", s.firstZones("data", "a", "b", "c"), c.want))
			rig.OK(t, rig.Is("the zones of the logs", s.firstZones("log", "a", "b", "c"), c.want))
		})
	}
}

func TestZoneWithNoNodeGetsItsVolumeIfTheClassListsIt(t *testing.T) {
	s := newScene(t, zones("c"))
	s.pool(s.nodes("a", "b"), "a", "b")
	s.refuses(rig.Request(s.claim("data", 0), "a", "b"), "zone c, which has no node", "list it in the StorageClass's allowedTopologies")

	s.Add(class("listing", "a", "b", "c"))
	for ordinal, offered := range [][]string{{"a", "b", "c"}, {"a"}} { // the second is under --strict-topology
		claim := s.claim("data", ordinal+1)
		claim.Spec.StorageClassName = new("listing")
		s.Add()
		s.goesTo(rig.Request(claim, offered...), "c")
	}
}
