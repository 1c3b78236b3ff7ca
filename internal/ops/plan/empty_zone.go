package plan

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
)

// planForEmptyZone lets a member go to a zone that has no node yet, if the swap can ask for one with a pod.
// Otherwise it returns noNode, the refusal for that zone.
func (s *planner) planForEmptyZone(ctx context.Context, m *plannedMember, noNode error) error {
	zone := ptr.Deref(s.swap.Spec.To, v1alpha1.Destination{}).Zone
	inhabited := slices.ContainsFunc(s.index.nodes, func(node *corev1.Node) bool { return s.asked(m, node) })
	// Volumes that exist already, and zonal snapshots, cannot go to a new zone.
	tied := slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return one.Class == nil || one.Reach != nil })
	if zone == "" || inhabited || tied {
		return noNode
	}
	listed := !slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return !lists(one.Class, zone) })
	barred := slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return len(one.Class.AllowedTopologies) > 0 && !lists(one.Class, zone) })
	if image, _ := tools.Image(ctx, s.c); image == "" || barred { // the refusal is true whether or not the image can be read
		return noNode
	}
	if !listed && !s.swap.Spec.Force {
		return step.Refuse(reasons.Unsure, "%v. If that zone exists and an autoscaler can add a node to it, use --force, or spec.force in a VolumeSwap", noNode)
	}
	m.node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelTopologyZone: zone}}}
	s.found.Warnings = append(s.found.Warnings, fmt.Sprintf("Zone %s has no node yet. A Pending pod asks for one, and %s is not stopped until it has come.", zone, m.Name))
	return nil
}

// lists tells whether class's allowedTopologies name zone.
func lists(class *storagev1.StorageClass, zone string) bool {
	return slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
		return slices.ContainsFunc(term.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool { return slices.Contains(e.Values, zone) })
	})
}
