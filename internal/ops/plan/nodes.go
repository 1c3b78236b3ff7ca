package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// nodeIndex is the cluster's nodes.
type nodeIndex struct {
	nodes []*corev1.Node
	named map[string]*corev1.Node
	// keys has, by driver and then by node, the driver's topology keys wherever it runs.
	keys map[string]map[string][]string
	// everyPod, namespaces and mounted are read when they are first needed. everyPod is nil until then.
	everyPod   []*corev1.Pod
	namespaces map[string]labels.Set
	// mounted has, by the claim's name, the PVs of claims that the pods mount beside their own. An unbound claim has nil.
	mounted map[string]*corev1.PersistentVolume
}

func readNodeIndex(ctx context.Context, c client.Reader) (*nodeIndex, error) {
	var nodes corev1.NodeList
	var registered storagev1.CSINodeList
	if err := cmp.Or(c.List(ctx, &nodes), c.List(ctx, &registered)); err != nil {
		return nil, err
	}
	w := &nodeIndex{
		nodes: lookup.Pointers(nodes.Items), named: map[string]*corev1.Node{},
		keys: map[string]map[string][]string{}, mounted: map[string]*corev1.PersistentVolume{},
	}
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
func (w *nodeIndex) runs(node *corev1.Node, driver string) bool {
	_, there := w.keys[driver][node.Name]
	return there || w.keys[driver] == nil
}

// zone is node's under the driver's own key, or else under Kubernetes'. A key that names a node gives no zone.
func (w *nodeIndex) zone(node *corev1.Node, driver string) string {
	if key := w.zoneKey(node, driver); !placement.NamesNode(key) && node.Labels[key] != "" {
		return node.Labels[key]
	}
	return node.Labels[corev1.LabelTopologyZone]
}

// zoneKey is empty if that is unclear.
func (w *nodeIndex) zoneKey(node *corev1.Node, driver string) string {
	entry := v1alpha1.Segments{}
	for _, key := range w.keys[driver][node.Name] {
		entry[key] = node.Labels[key]
	}
	key, _ := placement.ZoneKey([]v1alpha1.Segments{entry}, "")
	return key
}

func (w *nodeIndex) in(node *corev1.Node, driver, zone string) bool {
	return node.Labels[w.zoneKey(node, driver)] == zone || node.Labels[corev1.LabelTopologyZone] == zone
}

// together tells whether a volume that driver makes for node a can be reached from node b.
func (w *nodeIndex) together(a, b *corev1.Node, driver string) bool {
	return !slices.ContainsFunc(w.keys[driver][a.Name], func(key string) bool { return a.Labels[key] != b.Labels[key] })
}

func (s *planner) chooseNodes(ctx context.Context) (err error) {
	if s.index, err = readNodeIndex(ctx, s.c); err != nil {
		return err
	}
	// In a restore each member is expected to stay, so that an earlier one does not take a later one's place.
	for _, m := range s.members {
		if m.Pod == nil || s.source.Traits().Relocates {
			continue
		}
		takes := placement.Fit(m.Next, placement.Cluster{}).AtLeast(placement.Unsure)
		if home := s.index.named[m.Pod.Spec.NodeName]; home != nil && s.canHaveVolumes(m, home) && takes(home) {
			m.node = home
		}
	}
	for _, m := range s.members {
		err := s.chooseNode(ctx, m, nil)
		if step.Refused(err) {
			err = s.planForEmptyZone(ctx, m, err)
		}
		if err != nil {
			return err
		}
		if err := s.warnIfStaying(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// chooseNode sets m.node to one where the new volumes can be had and the pod can run, other than those that are full.
func (s *planner) chooseNode(ctx context.Context, m *plannedMember, full []string) error {
	candidates := sift.Only(s.index.nodes, func(node *corev1.Node) bool {
		return s.canHaveVolumes(m, node) && !slices.Contains(full, node.Name)
	})
	if m.seeded() {
		if found, err := s.chooseSeedNode(ctx, m, candidates); found || err != nil {
			return err
		}
	}
	for _, preferred := range s.preferences(m) {
		node, verdict, err := s.bestNode(ctx, m, sift.Only(candidates, preferred))
		if err != nil {
			return err
		}
		if node != nil {
			m.node = node
			return s.checkSure(m, verdict)
		}
	}
	if len(full) > 0 {
		return step.Refuse(reasons.Driver, "the driver has no room for the volumes of %s on %s, and no other node will do",
			m.Name, text.List(full))
	}
	return s.whyNoNode(ctx, m)
}

// checkNode refuses if the member's pod can no longer run on node, or on any other that reaches its new volumes.
// It sets m.node to the one that will do.
func (s *planner) checkNode(ctx context.Context, m *plannedMember, node string) error {
	planned := s.index.named[node]
	candidates := sift.Only(s.index.nodes, func(other *corev1.Node) bool {
		// A move makes its volumes after Stop, for the planned node.
		apart := s.source.Traits().MadeAfterStop && planned != nil && slices.ContainsFunc(m.claims, func(one *source.Claim) bool {
			return !s.index.together(planned, other, one.Driver())
		})
		return !apart && s.serves(m, other) && m.reachesSource(other)
	})
	if i := slices.Index(candidates, planned); i > 0 {
		candidates[0], candidates[i] = planned, candidates[0]
	}
	found, verdict, err := s.bestNode(ctx, m, candidates)
	if err != nil {
		return err
	}
	if found != nil {
		m.node = found
		return s.checkSure(m, verdict)
	}
	judge, err := s.judge(ctx, m, nil)
	if err != nil {
		return err
	}
	return step.Refuse(reasons.NoNode, "node %q can no longer take %s, and nor can any other node that reaches its new volumes%s",
		node, m.Name, inTheWay(judge, candidates))
}

// checkSure refuses a doubtful node unless the swap is forced. Where the node reaches the present volumes
// too, the swap takes the pod nowhere new, so the doubt is not held against the swap.
func (s *planner) checkSure(m *plannedMember, verdict placement.Verdict) error {
	if verdict.Answer == placement.Yes || m.reachesOld(m.node) {
		return nil
	}
	doubt := fmt.Sprintf("cannot tell whether %s can run on node %q: %s", m.Name, m.node.Name, verdict.Why)
	if !s.swap.Spec.Force {
		return step.Refuse(reasons.Unsure, "%s; if you know that it can, use --force, or spec.force in a VolumeSwap", doubt)
	}
	s.found.Warnings = append(s.found.Warnings, "The checks "+doubt+". If it cannot, it stays Pending until the swap is undone.")
	return nil
}

// warnIfStaying says why a move with no destination has found no node in another zone.
func (s *planner) warnIfStaying(ctx context.Context, m *plannedMember) error {
	if !s.source.Traits().Relocates || s.swap.Spec.To != nil || !m.reachesOld(m.node) {
		return nil
	}
	judge, err := s.judge(ctx, m, nil)
	if err != nil {
		return err
	}
	elsewhere := sift.Only(s.index.nodes, func(node *corev1.Node) bool { return s.canHaveVolumes(m, node) && !m.reachesOld(node) })
	if why := judge.WhyNot(elsewhere); why != "" {
		s.found.Warnings = append(s.found.Warnings, fmt.Sprintf("Member %s stays where it is, because its pod cannot run %s.", m.Name, why))
	}
	return nil
}

func (s *planner) canHaveVolumes(m *plannedMember, node *corev1.Node) bool {
	return s.asked(m, node) && s.serves(m, node) && m.reachesSource(node)
}

func (s *planner) asked(m *plannedMember, node *corev1.Node) bool {
	to := ptr.Deref(s.swap.Spec.To, v1alpha1.Destination{})
	return (to.Node == "" || to.Node == node.Name) && (to.Zone == "" || s.index.in(node, m.claims[0].Driver(), to.Zone))
}

// serves tells whether each of the member's classes can make a volume for node.
func (s *planner) serves(m *plannedMember, node *corev1.Node) bool {
	return !slices.ContainsFunc(m.claims, func(one *source.Claim) bool {
		return one.Class != nil && (!placement.Allows(one.Class)(node) || !s.index.runs(node, one.Driver()))
	})
}

func (m *plannedMember) reachesSource(node *corev1.Node) bool {
	return !slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return one.Reach != nil && !one.Reach(node) })
}

func (m *plannedMember) reachesOld(node *corev1.Node) bool {
	return !m.seeded() && !slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return one.PV != nil && !placement.Reaches(one.PV)(node) })
}

// preferences has a restore stay where the member is, and a move go elsewhere.
func (s *planner) preferences(m *plannedMember) []placement.NodeTest {
	inOwnZone := func(node *corev1.Node) bool {
		return m.Zone != "" && s.index.in(node, m.claims[0].Driver(), m.Zone)
	}
	elsewhere := func(node *corev1.Node) bool { return !m.reachesOld(node) }
	here := func(node *corev1.Node) bool { return m.Pod != nil && m.Pod.Spec.NodeName == node.Name }
	anywhere := func(*corev1.Node) bool { return true }
	if m.seeded() {
		return append([]placement.NodeTest{here, inOwnZone}, s.leastUsed(m)...)
	}
	if s.source.Traits().Relocates {
		return []placement.NodeTest{func(node *corev1.Node) bool { return elsewhere(node) && inOwnZone(node) }, elsewhere, here, anywhere}
	}
	return []placement.NodeTest{here, m.reachesOld, inOwnZone, anywhere}
}

func (s *planner) whyNoNode(ctx context.Context, m *plannedMember) error {
	driver := m.claims[0].Driver()
	to := ptr.Deref(s.swap.Spec.To, v1alpha1.Destination{})
	label := func(node *corev1.Node) string {
		if to.Node != "" {
			return node.Name
		}
		return s.index.zone(node, driver)
	}
	served := sift.Only(s.index.nodes, func(node *corev1.Node) bool { return s.serves(m, node) })
	judge, err := s.judge(ctx, m, served)
	if err != nil {
		return err
	}
	possible, askedWouldDo := map[string]bool{}, false
	for _, node := range sift.Only(served, judge.AtLeast(placement.Unsure)) {
		if m.reachesSource(node) {
			possible[label(node)] = true
		} else if s.asked(m, node) {
			askedWouldDo = true
		}
	}
	why := inTheWay(judge, sift.Only(served, func(node *corev1.Node) bool { return s.canHaveVolumes(m, node) }))
	delete(possible, "")
	valid := text.List(slices.Collect(maps.Keys(possible)))
	switch {
	case askedWouldDo && len(possible) == 0:
		return step.Refuse(reasons.NoNode, "the data for %s stays in its zone, as a kept volume does, or a snapshot whose class has %s: zone, "+
			"and no node there can take its pod now; add or uncordon one%s",
			m.Name, v1alpha1.SnapshotReachAnnotation, why)
	case askedWouldDo:
		return step.Refuse(reasons.NoNode, "the data for %s cannot be had where its pod is to run: "+
			"a kept volume, or a snapshot whose class has %s: zone, stays in its zone; the places that will do are: %s",
			m.Name, v1alpha1.SnapshotReachAnnotation, valid)
	case to.Zone != "":
		return step.Refuse(reasons.NoNode, "zone %q has no node that can take %s now; the zones that have one are: %s%s",
			to.Zone, m.Name, valid, why)
	case to.Node != "":
		return step.Refuse(reasons.NoNode, "node %q does not exist, or cannot take %s now; the nodes that can are: %s%s",
			to.Node, m.Name, valid, why)
	}
	return step.Refuse(reasons.NoNode, "no node can take %s now, among those that its driver and class can use; add or uncordon one%s",
		m.Name, why)
}
