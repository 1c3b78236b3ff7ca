package plan

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
)

// withSharers is for a claim that pods of several workloads mount. It doubts a node that one of them could never run on.
func (s *planner) withSharers(ctx context.Context, m *plannedMember, judge placement.Judge) (placement.Judge, error) {
	if m.Slots[0].Set.Kind != v1alpha1.ClaimWorkload || len(m.Pods) < 2 || !slices.ContainsFunc(m.claims, tiesPods) {
		return judge, nil
	}
	judges := make([]placement.Judge, len(m.Pods))
	for i, live := range m.Pods {
		pod := placement.NextPod(member.OfPod(live), live)
		mounted, err := s.otherVolumes(ctx, m, pod)
		if err != nil {
			return nil, err
		}
		judges[i] = placement.Fit(pod, placement.Cluster{Volumes: mounted})
	}
	return func(node *corev1.Node) placement.Verdict {
		verdict := judge(node)
		for i, sharer := range judges {
			if theirs := sharer(node); verdict.Answer == placement.Yes && theirs.Answer == placement.Never {
				why := fmt.Sprintf("pod %s mounts the claim too, and cannot run there: %s", m.Pods[i].Name, theirs.Why)
				return placement.Verdict{Answer: placement.Unsure, Why: why}
			}
		}
		return verdict
	}, nil
}

// tiesPods is false for a volume that any number of nodes can mount, wherever they are.
func tiesPods(one *source.Claim) bool {
	return one.PV == nil || one.PV.Spec.NodeAffinity != nil || !slices.Contains(one.PVC.Spec.AccessModes, corev1.ReadWriteMany)
}
