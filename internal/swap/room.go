package swap

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/health"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/sift"
)

func (s *survey) firstWithRoom(ctx context.Context, m *seat, wanted placement.NodeTest) (*corev1.Node, error) {
	for _, node := range s.world.nodes {
		if !wanted(node) {
			continue
		}
		if room, err := s.hasRoom(ctx, m, node); err != nil {
			return nil, err
		} else if room {
			return node, nil
		}
	}
	return nil, nil
}

// hasRoom goes by requests and required anti-affinity. The scheduler, which knows more, has the last word.
func (s *survey) hasRoom(ctx context.Context, m *seat, node *corev1.Node) (bool, error) {
	if !m.InRange() || (m.pod != nil && m.pod.Spec.NodeName == node.Name) {
		return true, nil
	}
	spec := &s.set.Spec.Template.Spec
	if placement.Repelled(node, spec, s.set.Namespace, func() []placement.Neighbour { return s.neighbours(m) }) {
		return false, nil
	}
	if len(placement.Requests(spec)) == 0 {
		return true, nil
	}
	var there corev1.PodList
	if err := s.c.List(ctx, &there, client.MatchingFields{"spec.nodeName": node.Name}); err != nil {
		return false, err
	}
	var tenants []*corev1.PodSpec
	for _, pod := range s.staying(there.Items) {
		tenants = append(tenants, &pod.Spec)
	}
	for _, other := range s.seats {
		if other != m && other.node == node {
			tenants = append(tenants, spec)
		}
	}
	return placement.HasRoom(node, spec, tenants), nil
}

// staying leaves out the pods that have ended, and those that the swap stops.
func (s *survey) staying(pods []corev1.Pod) []*corev1.Pod {
	return sift.Only(lookup.Pointers(pods), func(pod *corev1.Pod) bool {
		return !health.PodEnded(pod) && !slices.ContainsFunc(s.seats, func(m *seat) bool { return m.pod != nil && m.pod.UID == pod.UID })
	})
}

// neighbours are the pods of the set's own namespace, and the swap's other members where they go.
func (s *survey) neighbours(m *seat) []placement.Neighbour {
	var all []placement.Neighbour
	for _, pod := range s.staying(s.pods) {
		all = append(all, placement.Neighbour{Node: s.world.named[pod.Spec.NodeName], Labels: pod.Labels})
	}
	for _, other := range s.seats {
		if other != m {
			all = append(all, placement.Neighbour{Node: other.node, Labels: s.set.Spec.Template.Labels})
		}
	}
	return all
}
