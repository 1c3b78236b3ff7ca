package selftest

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

func TestNodesAreThoseThatCanRunThePodsAndHaveVolumes(t *testing.T) {
	const zoneKey = "disk.example/zone"
	type cluster struct {
		class      *storagev1.StorageClass
		nodes      []*corev1.Node
		registered []*storagev1.CSINode
		spans      []v1alpha1.Segments
		isCSI      bool
	}
	for name, c := range map[string]struct {
		change func(*cluster)
		// away has the nodes of another zone than a1's.
		all, away string
	}{
		"three zones":   {func(*cluster) {}, "a1 a2 b1 c1", "b1"},
		"regional disk": {func(c *cluster) { c.spans = append(c.spans, v1alpha1.Segments{zoneKey: "b"}) }, "a1 a2 b1 c1", "c1"},
		"no topology":   {func(c *cluster) { c.spans = nil }, "a1 a2 b1 c1", "b1"},
		"cordoned, tainted and down": {func(c *cluster) {
			c.nodes[1].Spec.Unschedulable, c.nodes[3].Status.Conditions = true, nil
			c.nodes[2].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
		}, "a1", ""},
		"Windows":            {func(c *cluster) { c.nodes[2].Labels[corev1.LabelOSStable] = "windows" }, "a1 a2 c1", "c1"},
		"driver on one node": {func(c *cluster) { c.registered = c.registered[:1] }, "a1", ""},
		"driver is down":     {func(c *cluster) { c.registered = nil }, "", ""},
		"no CSI driver":      {func(c *cluster) { c.registered, c.isCSI = nil, false }, "a1 a2 b1 c1", ""},
		"class of one zone": {func(c *cluster) {
			c.class.AllowedTopologies = []corev1.TopologySelectorTerm{{
				MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zoneKey, Values: []string{"a"}}},
			}}
		}, "a1 a2", ""},
	} {
		in := cluster{class: &storagev1.StorageClass{Provisioner: "disk.example"}, spans: []v1alpha1.Segments{{zoneKey: "a"}}, isCSI: true}
		for _, node := range []string{"a1", "a2", "b1", "c1"} {
			meta := metav1.ObjectMeta{Name: node, Labels: map[string]string{zoneKey: node[:1]}}
			ready := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}
			runs := storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: "disk.example", TopologyKeys: []string{zoneKey}}}}
			in.nodes = append(in.nodes, &corev1.Node{ObjectMeta: meta, Status: ready})
			in.registered = append(in.registered, &storagev1.CSINode{ObjectMeta: meta, Spec: runs})
		}
		c.change(&in)
		set := usableNodes(in.class, in.isCSI, in.nodes, in.registered)
		pv := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: volumes.Affinity(in.spans)}}
		names := func(nodes []*corev1.Node) string { return strings.Join(sift.Map(nodes, (*corev1.Node).GetName), " ") }
		if got := set.withNeighbour("b1"); strings.HasPrefix(c.all, "a1 a2") && in.isCSI && got != "a1" {
			t.Errorf("%s: the node with a neighbour is %s, want a1", name, got)
		}
		if all, away := names(set.all), names(set.inAnotherZone(pv, "a1")); all != c.all || away != c.away {
			t.Errorf("%s: got %q, and %q in another zone; want %q and %q", name, all, away, c.all, c.away)
		}
	}
}
