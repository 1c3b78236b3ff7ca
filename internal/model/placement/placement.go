// Package placement decides where a pod can run, and where a volume belongs. It does no I/O.
package placement

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// maxEntries keeps a stored decision small where each node has an entry of its own.
const maxEntries = 64

// Choices is where a volume could go.
type Choices struct {
	// Offered is the request's entries, most preferred first.
	Offered []v1alpha1.Segments
	// Others is the entries of the driver's nodes that the class allows. They are used when the
	// request, under --strict-topology for one, leaves the right place out.
	Others []v1alpha1.Segments
	// Listed is the entries of the class's allowedTopologies. They are used for a zone that has no node.
	Listed []v1alpha1.Segments
	// Nodes is empty where there is no cluster. Each entry then stands for one node.
	Nodes []*corev1.Node
	// ZoneKey may be empty; see [ZoneKey].
	ZoneKey string
	// ZonesPerVolume is more than one for a regional disk.
	ZonesPerVolume int
}

// Demand is a place that an annotation asks for. It is met, or it is an error.
type Demand struct {
	// Of names the annotation, for messages.
	Of string
	// One of the following is set.
	Zone    string
	Node    string
	ZonesOf []v1alpha1.Segments
}

// Wish is what is known of the volume's use, strongest first.
type Wish struct {
	Demands []Demand
	// Siblings is where each of the member's other claims is.
	Siblings []NodeTest
	// Member is set if the claim is a member's.
	Member *member.Member
	// Selected is the node that the scheduler has chosen, if any. It knows the pod better than the template does.
	Selected string
	// Coming is where each of the member's claims that has no volume yet may go. With any, one place is picked for all.
	Coming []NodeTest
}

// Result is where the volume goes.
type Result struct {
	// Placement is empty if the request can stay as it is.
	v1alpha1.Placement
	// Moved is true if the first choice is not the request's own.
	Moved bool
	// Apart is true if the member's other claims are elsewhere.
	Apart bool
	// NoNode is true if the first choice is a zone that has no node at this moment.
	NoNode bool
}

// search is the places that are left, and the nodes in them that could run the pod.
type search struct {
	entries []v1alpha1.Segments
	nodes   []*corev1.Node
	reason  string
}

// narrow keeps what test allows. If that is nothing, it changes nothing and returns false.
func (s *search) narrow(test NodeTest, reason string) bool {
	nodes := sift.Only(s.nodes, test)
	entries := inhabited(s.entries, nodes)
	if len(entries) == 0 {
		return false
	}
	if len(entries) < len(s.entries) && s.reason == "" {
		s.reason = reason
	}
	s.entries, s.nodes = entries, nodes
	return true
}

// Place narrows and reorders the choices. It keeps each entry whole, and makes none up.
func Place(c Choices, w Wish) (Result, error) {
	if len(c.Nodes) == 0 {
		w.Member = nil
	}
	empty := findEmptyZones(c, w.fits(NotNow))
	all := distinct(slices.Concat(c.Offered, c.Others, empty.entries))
	s := search{entries: all, nodes: slices.Concat(c.Nodes, empty.standIns)}
	if len(c.Nodes) == 0 {
		for _, entry := range all {
			s.nodes = append(s.nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: entry}})
		}
	}
	for _, demand := range w.Demands {
		if err := s.meet(demand, all, c.ZoneKey); err != nil {
			return Result{}, fmt.Errorf("%s %w", demand.Of, err)
		}
	}
	var result Result
	if err := s.checkPod(c, w, all); err != nil {
		return Result{}, err
	}
	for _, sibling := range w.Siblings {
		result.Apart = !s.narrow(sibling, "the member's other claims") || result.Apart
	}
	s.followPod(c, w, empty)

	chosen := s.entries
	if offered := sift.Only(chosen, among(c.Offered)); len(offered) > 0 {
		chosen = offered
	}
	if len(w.Coming) > 0 && len(chosen) > 1 {
		if chosen = chosen[:1]; s.reason == "" {
			s.reason = "the member's other claims"
		}
	}
	if s.reason == "" {
		return result, nil
	}
	chosen = widen(chosen[:min(len(chosen), maxEntries)], all, c, w)
	if len(w.Demands) > 0 || !slices.EqualFunc(chosen, distinct(c.Offered), same) {
		result.Placement = v1alpha1.Placement{Topology: chosen, Reason: s.reason}
		result.Moved = len(c.Offered) == 0 || !same(chosen[0], c.Offered[0])
		result.NoNode = among(empty.entries)(chosen[0])
	}
	return result, nil
}

func (s *search) meet(d Demand, all []v1alpha1.Segments, givenKey string) error {
	if len(all) == 0 {
		return errors.New("cannot be met, because the driver offers no topology; remove it")
	}
	earlier := s.reason
	if s.reason == "" {
		s.reason = d.Of
	}
	if d.Node != "" {
		if !s.narrow(func(node *corev1.Node) bool { return node.Name == d.Node }, d.Of) {
			return fmt.Errorf("asks for node %q, which does not exist, does not run the driver, or is outside the class's allowedTopologies", d.Node)
		}
		return nil
	}
	key, err := ZoneKey(all, givenKey)
	if err != nil {
		return fmt.Errorf("cannot be met: %w", err)
	}
	zones := zonesIn(d.ZonesOf, key)
	if d.Zone != "" {
		zones = []string{d.Zone}
	}
	possible := text.List(zonesIn(inhabited(s.entries, s.nodes), key))
	switch {
	case s.narrow(func(node *corev1.Node) bool { return slices.Contains(zones, node.Labels[key]) }, d.Of):
		return nil
	case earlier != "":
		return fmt.Errorf("asks for zone %s, but %s asks for %s; change one of them", text.List(zones), earlier, possible)
	}
	return fmt.Errorf("asks for zone %s, which has no node that this driver and class can use; add one there, or choose from %s; "+
		"if the zone is scaled to zero, list it in the StorageClass's allowedTopologies, and a wrapped driver makes the volume without a node",
		text.List(zones), possible)
}

// checkPod refuses a demand that would strand the pod. A pod that suits no node at all may be
// waiting for a pool to scale up, and says nothing about zones.
func (s *search) checkPod(c Choices, w Wish, all []v1alpha1.Segments) error {
	if w.Member == nil || len(w.Demands) == 0 {
		return nil
	}
	suits := w.fits(NotNow)
	possible := inhabited(all, sift.Only(c.Nodes, suits))
	if len(possible) == 0 || s.narrow(suits, "") {
		return nil
	}
	return fmt.Errorf("%s asks for %s, where the pod's node selector, affinity or tolerations allow no node; change them, or choose from %s; "+
		"if the pod's node pool is scaled to zero there, add a node by hand, since no autoscaler does so for this pod",
		s.reason, DescribeZones(s.entries[:1], c.ZoneKey), DescribeZones(possible[:min(len(possible), 10)], c.ZoneKey))
}

// followPod keeps the places where the pod can run. A volume stays in its zone for good, so unless the zone
// has been chosen already, a state that passes, such as a cordon, does not count.
func (s *search) followPod(c Choices, w Wish, empty emptyZones) {
	const reason = "the pod template"
	if w.Member == nil {
		s.followComing(w)
		return
	}
	before, suits := *s, w.fits(NotNow)
	s.narrow(func(node *corev1.Node) bool { return empty.expected(node) && suits(node) }, reason)
	s.followComing(w)
	if len(w.Demands) > 0 || w.Selected != "" {
		s.narrow(w.fits(Unsure), reason)
		return
	}
	offered := distinct(c.Offered)
	usable := sift.Only(s.entries, among(offered))
	if len(usable) == 0 || same(usable[0], offered[0]) {
		return
	}
	ordered, shared := respread(*w.Member, offered, usable)
	s.entries = ordered
	if shared && needsOwnZone(NextPod(*w.Member, nil).Pod, len(usable)) {
		// The pod could never run beside the other member, and its node pool may yet come to its own zone.
		*s = before
		s.followComing(w)
	}
}

func (s *search) followComing(w Wish) {
	for _, coming := range w.Coming {
		s.narrow(coming, "the classes of the member's other claims")
	}
}

// fits tests whether the member's pod gets at least this answer for a node. The scheduler's own choice always does.
func (w Wish) fits(answer Answer) NodeTest {
	if w.Member == nil {
		return func(*corev1.Node) bool { return true }
	}
	test := Fit(NextPod(*w.Member, nil), Cluster{}).AtLeast(answer)
	return func(node *corev1.Node) bool { return (w.Selected != "" && node.Name == w.Selected) || test(node) }
}

// widen adds entries of other zones until a regional disk has enough, those where the pod can run first.
func widen(chosen, all []v1alpha1.Segments, c Choices, w Wish) []v1alpha1.Segments {
	key, err := ZoneKey(all, c.ZoneKey)
	zones := func(entries []v1alpha1.Segments) int {
		if err != nil {
			return len(distinct(entries))
		}
		return len(zonesIn(entries, key))
	}
	if c.ZonesPerVolume < 2 {
		return chosen
	}
	if w.Member != nil {
		all = slices.Concat(inhabited(all, sift.Only(c.Nodes, w.fits(NotNow))), all)
	}
	for _, entry := range all {
		if wider := append(slices.Clone(chosen), entry); zones(chosen) < c.ZonesPerVolume && zones(wider) > zones(chosen) {
			chosen = wider
		}
	}
	return chosen
}

func same(a, b v1alpha1.Segments) bool { return identity(a) == identity(b) }

func among(entries []v1alpha1.Segments) func(v1alpha1.Segments) bool {
	has := map[string]bool{}
	for _, entry := range entries {
		has[identity(entry)] = true
	}
	return func(entry v1alpha1.Segments) bool { return has[identity(entry)] }
}

// distinct keeps the first of each entry.
func distinct(entries []v1alpha1.Segments) []v1alpha1.Segments {
	var firsts []v1alpha1.Segments
	seen := map[string]bool{}
	for _, entry := range entries {
		if id := identity(entry); !seen[id] {
			firsts, seen[id] = append(firsts, entry), true
		}
	}
	return firsts
}
