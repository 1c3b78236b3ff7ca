package source

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// unlocated tells whether pv is a path that each node has for itself, with nothing to say which node has the data.
func unlocated(pv *corev1.PersistentVolume) bool {
	return pv.Spec.HostPath != nil && pv.Spec.NodeAffinity == nil
}

func isHostPath(one *Claim) bool { return one.PV.Spec.HostPath != nil }

func needsNode(pv *corev1.PersistentVolume) error {
	return step.Refuse(reasons.Source, "PV %q is a hostPath volume that is not tied to one node, so any node may have its data; name that node with --from-node", pv.Name)
}

// locateHostPath plans an unlocated PV as one on the node that the swap names.
func (s copiedData) locateHostPath(ctx context.Context, one *Claim) (err error) {
	if !unlocated(one.PV) {
		return nil
	}
	one.PV, one.unlocated = one.PV.DeepCopy(), true
	one.PV.Spec.NodeAffinity, err = s.hostPathAffinity(ctx, one.PV)
	return err
}

func (s copiedData) hostPathAffinity(ctx context.Context, pv *corev1.PersistentVolume) (*corev1.VolumeNodeAffinity, error) {
	name := s.swap.Spec.From.Data().Node
	if name == "" {
		return nil, needsNode(pv)
	}
	var nodes corev1.NodeList
	if err := s.c.List(ctx, &nodes); err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		if host := node.Labels[corev1.LabelHostname]; node.Name == name && host != "" {
			return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{host}}},
			}}}}, nil
		}
	}
	return nil, step.Refuse(reasons.NoNode, "node %q, which --from-node names, does not exist or lacks the label %s", name, corev1.LabelHostname)
}

// tieHostPath gives an unlocated PV its node, once that is known to have the data. Otherwise a member that is put back, or undone,
// could start on another node, in an empty folder.
func (s copiedData) tieHostPath(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := step.NeedVolume(ctx, s.c, &planned.OldVolume)
	if err != nil || !unlocated(pv) {
		return err
	}
	affinity, err := s.hostPathAffinity(ctx, pv)
	if err != nil {
		return err
	}
	return lookup.Patch(ctx, s.c, pv, func() { pv.Spec.NodeAffinity = affinity })
}
