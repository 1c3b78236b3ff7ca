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
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

func (s *planner) checkOtherSwaps(ctx context.Context) error {
	var swaps v1alpha1.VolumeSwapList
	if err := s.c.List(ctx, &swaps, client.InNamespace(s.swap.Namespace)); err != nil && !lookup.KindMissing(err) {
		return err
	}
	for _, other := range swaps.Items {
		for _, claim := range other.Status.Claims {
			if s.swap.Spec.HasClaim(claim.Name) && other.UID != s.swap.UID && other.Running() {
				return step.RefuseWith(UndoCommand(other.Namespace, other.Name), reasons.Busy,
					"swap %s is working on member %s; wait for it, or cancel it with:", other.Name, claim.Member)
			}
		}
	}
	return nil
}

func (s *planner) chooseSources(ctx context.Context) error {
	from := s.swap.Spec.From.Data()
	if max(len(s.swap.Spec.From.Volumes), len(from.VolumeSnapshots)) > len(s.claims) {
		return step.Refuse(reasons.Source, "spec.from names more claims than the members have")
	}
	for _, claim := range slices.Concat(slices.Sorted(maps.Keys(from.StorageClasses)), slices.Sorted(maps.Keys(from.Sizes))) {
		if !s.swap.Spec.HasClaim(claim) {
			return step.Refuse(reasons.Source, "spec.from.custom has a class or a size for %.253q, which is not a claim of the members", claim)
		}
	}
	for _, one := range s.claims {
		if err := s.source.Choose(ctx, one); err != nil {
			return err
		}
	}
	return nil
}

func (s *planner) checkSource(ctx context.Context) error {
	found, err := s.source.Check(ctx, sift.Map(s.members, func(m *plannedMember) *source.Member {
		oldNodes := sift.Only(s.index.nodes, func(node *corev1.Node) bool {
			return m.reachesOld(node) && !slices.ContainsFunc(m.claims, func(one *source.Claim) bool {
				return one.PV != nil && !s.index.runs(node, volumes.HeldUnder(one.PV).Driver)
			})
		})
		return &source.Member{Planned: m.planned, Claims: m.claims, Pod: m.Pod, Node: m.node, OldNodes: oldNodes}
	}))
	s.found.Warnings, s.found.NoRehearsal = append(s.found.Warnings, found.Warnings...), found.NoRehearsal
	return err
}

func (s *planner) checkOrder(context.Context) error { return s.workload.CheckComesBack(s.pods) }

// passingFinalizers are those that Kubernetes, its sidecars and the controller take off a claim by themselves.
var passingFinalizers = []string{
	pvc.Protection, pvc.SnapshotProtection, v1alpha1.SourceFinalizer, "provisioner.storage.kubernetes.io/cloning-protection",
}

func (s *planner) checkClaims(context.Context) error {
	for _, m := range s.members {
		if err := s.workload.CheckOwner(m.Pod); err != nil {
			return err
		}
		for _, one := range m.claims {
			if err := workload.CheckUsers(s.workload, s.pods, one.Planned); err != nil {
				return err
			}
			for _, finalizer := range one.PVC.Finalizers {
				if !slices.Contains(passingFinalizers, finalizer) {
					return step.Refuse(reasons.Claim, "claim %s has the finalizer %q, which could keep it from being replaced; remove that first", one.PVC.Name, finalizer)
				}
			}
		}
	}
	return nil
}

func (s *planner) checkNodesUp(context.Context) error {
	for _, m := range s.members {
		for _, pod := range m.Pods {
			if why := lifecycle.CannotStop(pod, s.index.named[pod.Spec.NodeName]); why != "" {
				return step.Refuse(reasons.NodeDown, "%s", why)
			}
		}
	}
	return nil
}

func (s *planner) checkEviction(ctx context.Context) error {
	var pods []*corev1.Pod
	for _, m := range s.members {
		pods = append(pods, sift.Only(m.Pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil })...)
	}
	return workload.CheckEviction(ctx, s.c, s.swap, pods)
}
