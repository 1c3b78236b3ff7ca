package source

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// copiedData gives the members their own data, which movers copy. This file plans that, and copied_run.go runs it.
type copiedData struct{ empty }

func (s copiedData) Traits() Traits {
	return Traits{Relocates: s.relocates(), Copies: true, KeepsMounted: true}
}

func (copiedData) Describe(*v1alpha1.SwapClaim) string { return "with a verified copy of its data" }

// Finish has snapshots to hand over if the move tried those first.
func (s copiedData) Finish(ctx context.Context, originals map[string]string) error {
	return keepSnapshots(ctx, s.c, s.swap, originals)
}

func (s copiedData) Choose(ctx context.Context, one *Claim) error {
	if err := s.locateHostPath(ctx, one); err != nil {
		return err
	}
	name := s.className(one)
	class, err := s.findClass(ctx, name)
	if err != nil {
		return err
	}
	// A block volume is copied whole, whatever its claim has asked for.
	has := one.PV.Spec.Capacity.Storage()
	if volumes.IsBlock(one.PVC) && one.Size.Cmp(*has) < 0 {
		one.Size = *has
	}
	if class == nil || class.Provisioner == volume.NotSupportedProvisioner {
		err = s.chooseAvailable(ctx, one, name, class != nil)
	} else {
		err = s.chooseClass(ctx, one)
	}
	switch {
	case err != nil || !volumes.IsBlock(one.PVC):
		return err
	case one.Size.Cmp(*has) < 0:
		return step.Refuse(reasons.NoRoom, "claim %s has a block volume of %s, which cannot shrink to %s", one.PVC.Name, has, &one.Size)
	case one.Planned.Shape == nil && one.Size.Cmp(*one.PVC.Spec.Resources.Requests.Storage()) != 0:
		one.Planned.Shape = shapeOf(one, name, one.Driver())
	}
	return nil
}

func (s copiedData) Check(ctx context.Context, members []*Member) (found Findings, err error) {
	taken := map[string]bool{}
	for _, m := range members {
		if err := takeAvailable(m, taken); err != nil {
			return found, err
		}
		if m.Planned.Copy != nil {
			continue // its movers are running, and follow the member's pod
		}
		node, err := s.sourceNode(m)
		if err != nil {
			return found, err
		}
		why, err := s.whyCold(ctx, m)
		if err != nil {
			return found, err
		}
		m.Planned.Copy = &v1alpha1.MemberCopy{SourceNode: node, Cold: why != ""}
		m.Planned.Copy.HostPaths = sift.Map(sift.Only(m.Claims, isHostPath), func(one *Claim) string { return one.PVC.Name })
		if why != "" {
			found.Warnings = append(found.Warnings, fmt.Sprintf(
				"%s, so ALL data is copied while %s is down. Raise --deadline if that may take longer.", why, m.Planned.Name))
		}
		for _, one := range m.Claims {
			if one.unlocated {
				found.Warnings = append(found.Warnings, fmt.Sprintf(
					"Once its data is found on node %s, PV %s is tied to that node for good, so that an undo finds the data.", node, one.PV.Name))
			}
		}
	}
	return found, nil
}

func onNode(pod *corev1.Pod) bool { return pod != nil && pod.Spec.NodeName != "" }

// sourceNode is where the member's present volumes are read: beside its pod, if that has a node.
func (s copiedData) sourceNode(m *Member) (string, error) {
	named := s.swap.Spec.From.Data().Node
	if onNode(m.Pod) {
		return m.Pod.Spec.NodeName, checkNamedNode(m.Pod, named)
	}
	if one := sift.First(m.Claims, isHostPath); one != nil && named == "" && len(m.OldNodes) > 1 {
		return "", needsNode(one.PV)
	}
	nodes := sift.Only(m.OldNodes, func(node *corev1.Node) bool { return lifecycle.NodeReady(node) && (named == "" || named == node.Name) })
	switch {
	case slices.Contains(nodes, m.Node):
		return m.Node.Name, nil
	case len(nodes) > 0:
		return nodes[0].Name, nil
	case named != "":
		return "", step.Refuse(reasons.NoNode, "node %q, which --from-node names, is not Ready or does not reach the present volumes of %s", named, m.Planned.Name)
	}
	return "", step.Refuse(reasons.NoNode,
		"no node that is Ready reaches the present volumes of %s, so nothing can read them; add one, which may be cordoned", m.Planned.Name)
}

// checkNamedNode refuses to read a member's volumes on another node than the one on which it writes them.
func checkNamedNode(pod *corev1.Pod, named string) error {
	if named == "" || named == pod.Spec.NodeName {
		return nil
	}
	return step.Refuse(reasons.Source, "pod %s is on node %s, and --from-node names %s; a copy is read where the pod writes, so name that node, or stop the pod",
		pod.Name, pod.Spec.NodeName, named)
}
