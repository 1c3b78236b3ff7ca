package swap

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/text"
)

// ReasonUnsure means that the checks cannot tell whether a pod can run beside its new volumes. spec.force goes on.
const ReasonUnsure = "Unsure"

// world is the cluster's nodes.
type world struct {
	nodes []*corev1.Node
	named map[string]*corev1.Node
	// keys has, by driver and then by node, the driver's topology keys wherever it runs.
	keys map[string]map[string][]string
}

func readWorld(ctx context.Context, c client.Reader) (*world, error) {
	var nodes corev1.NodeList
	var registered storagev1.CSINodeList
	if err := cmp.Or(c.List(ctx, &nodes), c.List(ctx, &registered)); err != nil {
		return nil, err
	}
	w := &world{nodes: lookup.Pointers(nodes.Items), named: map[string]*corev1.Node{}, keys: map[string]map[string][]string{}}
	for _, node := range w.nodes {
		w.named[node.Name] = node
	}
	for _, node := range registered.Items {
		for _, driver := range node.Spec.Drivers {
			if w.keys[driver.Name] == nil {
				w.keys[driver.Name] = map[string][]string{}
			}
			w.keys[driver.Name][node.Name] = driver.TopologyKeys
		}
	}
	return w, nil
}

// runs is true of every node for a provisioner that is no CSI driver.
func (w *world) runs(node *corev1.Node, driver string) bool {
	_, there := w.keys[driver][node.Name]
	return there || w.keys[driver] == nil
}

// zone is node's under the driver's own key, or else under Kubernetes'.
func (w *world) zone(node *corev1.Node, driver string) string {
	entry := v1alpha1.Segments{}
	for _, key := range w.keys[driver][node.Name] {
		entry[key] = node.Labels[key]
	}
	key, _ := placement.ZoneKey([]v1alpha1.Segments{entry}, "") // unclear means that there is only Kubernetes'
	return cmp.Or(entry[key], node.Labels[corev1.LabelTopologyZone])
}

func (w *world) in(node *corev1.Node, driver, zone string) bool {
	return w.zone(node, driver) == zone || node.Labels[corev1.LabelTopologyZone] == zone
}

func (s *survey) chooseNodes(ctx context.Context) (err error) {
	if s.world, err = readWorld(ctx, s.c); err != nil {
		return err
	}
	for _, m := range s.seats {
		if err := s.chooseNode(ctx, m, nil); err != nil {
			return err
		}
	}
	return nil
}

// chooseNode sets m.node to one where the new volumes can be had and the pod can run, other than those that are full.
func (s *survey) chooseNode(ctx context.Context, m *seat, full []string) (err error) {
	wanted := func(node *corev1.Node) bool {
		return s.asked(m, node) && s.serves(m, node) && m.reachesSource(node) && !slices.Contains(full, node.Name)
	}
	for _, preferred := range s.preferences(m) {
		if m.node, err = s.firstWithRoom(ctx, m, func(node *corev1.Node) bool { return preferred(node) && wanted(node) }); m.node != nil || err != nil {
			return err
		}
	}
	if len(full) > 0 {
		return refuse(ReasonDriver, "the driver has no room for the volumes of %s on %s, and no other node will do", m.Name(), text.List(full))
	}
	return s.whyNoNode(ctx, m)
}

func (s *survey) asked(m *seat, node *corev1.Node) bool {
	to := ptr.Deref(s.swap.Spec.To, v1alpha1.Destination{})
	return (to.Node == "" || to.Node == node.Name) && (to.Zone == "" || s.world.in(node, m.slots[0].driver(), to.Zone))
}

// serves tells whether the pod suits node, and each of its classes can make a volume there.
func (s *survey) serves(m *seat, node *corev1.Node) bool {
	takes := placement.TakesNow
	if !m.InRange() {
		takes = placement.Suits // it has no pod to place until the set grows
	}
	return takes(&s.set.Spec.Template.Spec)(node) && !slices.ContainsFunc(m.slots, func(one *slot) bool {
		return one.class != nil && (!placement.Allows(one.class)(node) || !s.world.runs(node, one.driver()))
	})
}

func (m *seat) reachesSource(node *corev1.Node) bool {
	return !slices.ContainsFunc(m.slots, func(one *slot) bool { return one.reach != nil && !one.reach(node) })
}

func (m *seat) reachesOld(node *corev1.Node) bool {
	return !slices.ContainsFunc(m.slots, func(one *slot) bool { return !placement.Reaches(one.pv)(node) })
}

// preferences has a restore stay where the member is, and a move go elsewhere.
func (s *survey) preferences(m *seat) []placement.NodeTest {
	annotated, _ := policy.ParseSet(s.set.Annotations) // one that does not parse has its own Event
	inOwnZone := func(node *corev1.Node) bool {
		zone := annotated.Zone(m.Ordinal)
		return zone != "" && s.world.in(node, m.slots[0].driver(), zone)
	}
	elsewhere := func(node *corev1.Node) bool { return !m.reachesOld(node) }
	here := func(node *corev1.Node) bool { return m.pod != nil && m.pod.Spec.NodeName == node.Name }
	anywhere := func(*corev1.Node) bool { return true }
	if from := s.swap.Spec.From; from.Current || from.Empty {
		return []placement.NodeTest{func(node *corev1.Node) bool { return elsewhere(node) && inOwnZone(node) }, elsewhere, here, anywhere}
	}
	return []placement.NodeTest{here, m.reachesOld, inOwnZone, anywhere}
}

func (s *survey) whyNoNode(ctx context.Context, m *seat) error {
	driver := m.slots[0].driver()
	to := ptr.Deref(s.swap.Spec.To, v1alpha1.Destination{})
	label := func(node *corev1.Node) string {
		if to.Node != "" {
			return node.Name
		}
		return s.world.zone(node, driver)
	}
	possible, askedWouldDo := map[string]bool{}, false
	const enough = 11
	for _, node := range s.world.nodes {
		if !s.serves(m, node) || (!s.asked(m, node) && (possible[label(node)] || len(possible) == enough)) {
			continue
		}
		if room, err := s.hasRoom(ctx, m, node); err != nil {
			return err
		} else if room && m.reachesSource(node) {
			possible[label(node)] = true
		} else if room && s.asked(m, node) {
			askedWouldDo = true
		}
	}
	delete(possible, "")
	valid := text.List(slices.Collect(maps.Keys(possible)))
	switch {
	case askedWouldDo && len(possible) == 0:
		return refuse(ReasonNoNode, "the data for %s stays in its zone, as a kept volume does, or a snapshot whose class has %s: zone, and no node there can take its pod now; add or uncordon one",
			m.Name(), v1alpha1.SnapshotReachAnnotation)
	case askedWouldDo:
		return refuse(ReasonNoNode, "the data for %s cannot be had where its pod is to run: a kept volume, or a snapshot whose class has %s: zone, stays in its zone; the places that will do are: %s",
			m.Name(), v1alpha1.SnapshotReachAnnotation, valid)
	case to.Zone != "":
		return refuse(ReasonNoNode, "zone %q has no node that can take %s now; the zones that have one are: %s", to.Zone, m.Name(), valid)
	case to.Node != "":
		return refuse(ReasonNoNode, "node %q does not exist, or cannot take %s now; the nodes that can are: %s", to.Node, m.Name(), valid)
	}
	return refuse(ReasonNoNode, "no node can take %s now, given its selector, affinity, tolerations and requests, and where its driver runs; add or uncordon one", m.Name())
}

// checkNode refuses if the member's pod can no longer run on node, or on any other that reaches its new volumes.
func (s *survey) checkNode(ctx context.Context, m *seat, node string) error {
	usable := func(n *corev1.Node) bool { return s.serves(m, n) && m.reachesSource(n) }
	planned := func(n *corev1.Node) bool { return n.Name == node && usable(n) }
	for _, wanted := range []placement.NodeTest{planned, usable} {
		found, err := s.firstWithRoom(ctx, m, wanted)
		if found != nil || err != nil {
			return err
		}
	}
	return refuse(ReasonNoNode, "node %q can no longer take %s, and nor can any other node that reaches its new volumes", node, m.Name())
}
