package plan

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// Standing is one member with the volumes that it has now.
type Standing struct {
	workload.Member
	Claims []*source.Claim
	// Misplaced is true if its volumes are not where the swap is to go, or tie it to the place that it is to leave.
	Misplaced bool
}

// Stand reads the swap's members, and refuses claims and pods that are not theirs. leave may be nil.
func Stand(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, leave *v1alpha1.Destination) ([]Standing, error) {
	s, err := read(ctx, c, swap)
	if err == nil && (leave != nil || swap.Spec.To != nil) {
		s.index, err = readNodeIndex(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	var all []Standing
	for _, m := range s.members {
		if err := s.workload.CheckOwner(m.Pod); err != nil {
			return nil, err
		}
		one := Standing{Member: m.Member, Claims: m.claims}
		if leave != nil {
			if one.Misplaced, err = s.tied(ctx, m, *leave); err != nil {
				return nil, err
			}
		} else if swap.Spec.To != nil {
			one.Misplaced = slices.ContainsFunc(m.claims, func(c *source.Claim) bool { return placement.Unlocated(c.PV) }) ||
				!slices.ContainsFunc(s.index.nodes, func(node *corev1.Node) bool { return s.asked(m, node) && m.reachesOld(node) })
		}
		all = append(all, one)
	}
	return all, nil
}

func (s *planner) inside(m *plannedMember, place v1alpha1.Destination) placement.NodeTest {
	return func(node *corev1.Node) bool {
		return node.Name == place.Node || (place.Zone != "" && s.index.in(node, m.claims[0].Driver(), place.Zone))
	}
}

// tied tells whether the member has a volume at place, and its pod can run on no node outside that reaches its volumes.
func (s *planner) tied(ctx context.Context, m *plannedMember, place v1alpha1.Destination) (bool, error) {
	inside := s.inside(m, place)
	there := sift.Only(s.index.nodes, inside)
	if !slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return placement.IsAt(one.PV, place.Zone, there) }) {
		return false, nil
	}
	alone := *s // the other members keep their nodes
	alone.members = []*plannedMember{m}
	outside := sift.Only(s.index.nodes, func(node *corev1.Node) bool { return !inside(node) && m.reachesOld(node) })
	node, _, err := alone.bestNode(ctx, m, outside)
	return node == nil, err
}

// CheckAway is [Check] for the move of one member to anywhere but place. It puts the place that it has found in swap's spec.
func CheckAway(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, place v1alpha1.Destination) (*Plan, error) {
	s, plan, err := chooseMethod(ctx, c, swap)
	if err != nil {
		return nil, err
	}
	m := s.members[0]
	inside := s.inside(m, place)
	destination := func(node *corev1.Node) v1alpha1.Destination {
		if zone := s.index.zone(node, m.claims[0].Driver()); zone != "" && place.Zone != "" {
			return v1alpha1.Destination{Zone: zone}
		}
		return v1alpha1.Destination{Node: node.Name}
	}
	if !inside(m.node) {
		swap.Spec.To = new(destination(m.node))
		return plan, nil
	}
	// A move that names no place may stay, or go to the next node of the zone.
	outside := sift.Only(s.index.nodes, func(node *corev1.Node) bool { return !inside(node) && s.serves(m, node) })
	judge, err := s.judge(ctx, m, outside)
	if err != nil {
		return nil, err
	}
	why := step.Refuse(reasons.NoNode, "no node outside %s can take %s now%s", DescribePlace(place), m.Name, inTheWay(judge, outside))
	for _, to := range sift.Unique(sift.Map(sift.Only(outside, judge.AtLeast(placement.Unsure)), destination)) {
		swap.Spec.To = &to
		if plan, why = Check(ctx, c, swap); !step.Refused(why) {
			return plan, why
		}
	}
	swap.Spec.To = nil
	return nil, why
}

// DescribePlace is as in "zone a".
func DescribePlace(place v1alpha1.Destination) string {
	if place.Zone != "" {
		return "zone " + place.Zone
	}
	return "node " + place.Node
}

// NodesAt lists the nodes of a place, under any driver's key for zones. It refuses a place that has none.
func NodesAt(ctx context.Context, c client.Reader, place v1alpha1.Destination) ([]*corev1.Node, error) {
	index, err := readNodeIndex(ctx, c)
	if err != nil {
		return nil, err
	}
	drivers := append(slices.Collect(maps.Keys(index.keys)), "")
	var there []*corev1.Node
	var names []string
	for _, node := range index.nodes {
		own := []string{node.Name}
		if place.Zone != "" {
			own = sift.Map(drivers, func(driver string) string { return index.zone(node, driver) })
		}
		if names = append(names, own...); slices.Contains(own, place.Zone+place.Node) {
			there = append(there, node)
		}
	}
	if len(there) == 0 {
		names = sift.Only(sift.Unique(names), func(name string) bool { return name != "" })
		return nil, step.Refuse(reasons.NoNode, "the cluster has no %s; it has: %s", DescribePlace(place), text.List(names))
	}
	return there, nil
}
