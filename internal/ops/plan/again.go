package plan

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// resume reads a running swap's members again, each with the node that the swap has chosen for it.
func resume(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*planner, error) {
	s, err := read(ctx, c, swap)
	if err != nil {
		return nil, err
	}
	s.index, err = readNodeIndex(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, m := range s.members {
		m.planned = swap.Status.Member(m.Name)
		m.node = s.index.named[m.planned.Node]
	}
	return s, nil
}

// CheckAgain repeats [Check] just before Stop. Prepare may have taken hours, and nobody is down yet.
// It may note another node for a member in the swap's status.
func CheckAgain(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) error {
	s, err := resume(ctx, c, swap)
	if err != nil {
		return err
	}
	sources, place := s.useNewVolumes, s.checkPlace
	if s.source.Traits().MadeAfterStop {
		sources, place = s.chooseSources, s.checkOrChoosePlace
	}
	if err := sources(ctx); err != nil {
		return err
	}
	for _, m := range s.members {
		if err := place(ctx, m); err != nil {
			return err
		}
	}
	for _, check := range []func(context.Context) error{
		s.checkClaims, s.awaitOrder, s.checkNodesUp, s.checkSource, s.checkRecreation, s.checkScratch,
	} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// useNewVolumes puts the volumes that the swap has by now in the place of their sources.
func (s *planner) useNewVolumes(ctx context.Context) error {
	for _, one := range s.claims {
		planned := s.swap.Status.Claim(one.PVC.Name)
		pv, err := step.NeedVolume(ctx, s.c, planned.NewVolume)
		if err != nil {
			return err
		}
		one.Planned.StorageClass, one.Planned.Shape, one.Given, one.Reach = planned.StorageClass, planned.Shape, pv, placement.Reaches(pv)
	}
	return nil
}

// checkPlace refuses a member whose pod could no longer run beside its new volumes.
func (s *planner) checkPlace(ctx context.Context, m *plannedMember) error {
	return s.checkNode(ctx, m, s.swap.Status.Member(m.Name).Node)
}

// checkOrChoosePlace is checkPlace for volumes that have not been made yet, so that another node can still be chosen.
func (s *planner) checkOrChoosePlace(ctx context.Context, m *plannedMember) error {
	planned := s.swap.Status.Member(m.Name)
	first, reach := m.claims[0], m.claims[0].Reach
	first.Reach = func(node *corev1.Node) bool { return node.Name == planned.Node && (reach == nil || reach(node)) }
	err := s.checkPlace(ctx, m)
	first.Reach = reach
	if !step.Refused(err) {
		return err
	}
	moves := m.node == nil || !m.reachesOld(m.node)
	if err := s.chooseNode(ctx, m, planned.FullNodes); err != nil {
		return err
	}
	if moves && m.reachesOld(m.node) && s.swap.Spec.To == nil {
		return step.Refuse(reasons.NoNode, "node %s can no longer take %s, and no other place can but the one where its volumes are", planned.Node, m.Name)
	}
	planned.Node = m.node.Name
	return nil
}

// replan is resume for choosing one member's node anew.
func replan(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, name string) (*planner, *plannedMember, error) {
	s, err := resume(ctx, c, swap)
	if err != nil {
		return nil, nil, err
	}
	own := sift.First(s.members, func(m *plannedMember) bool { return m.Name == name })
	own.node = nil
	return s, own, s.chooseSources(ctx)
}

// AnotherNode chooses a node for a member's new volumes, other than those that are full.
func AnotherNode(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, member string, full []string) (string, error) {
	s, own, err := replan(ctx, c, swap, member)
	if err != nil {
		return "", err
	}
	if err := s.chooseNode(ctx, own, full); err != nil {
		return "", err
	}
	return own.node.Name, nil
}

// NodeAtVolumes is for new volumes that the driver has not made for the node that was asked, which is nil if it has gone.
// It returns a node that reaches them all and is where the swap is to go. The name is empty if there is none.
func NodeAtVolumes(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, member string, asked *corev1.Node) (string, error) {
	s, own, err := replan(ctx, c, swap, member)
	if err != nil {
		return "", err
	}
	for _, one := range own.claims {
		made, err := step.NeedVolume(ctx, c, swap.Status.Claim(one.PVC.Name).NewVolume)
		if err != nil {
			return "", err
		}
		one.Reach = placement.Reaches(made)
	}
	switch err := s.chooseNode(ctx, own, nil); {
	case step.Refused(err):
		return "", nil
	case err != nil:
		return "", err
	case s.source.Traits().Relocates && asked != nil && !own.reachesOld(asked) && own.reachesOld(own.node):
		return "", nil // the member would stay where it is
	}
	return own.node.Name, nil
}

// awaitOrder waits for a lower member that was Ready at Check. Another swap may have stopped it, and to fail would waste all of Prepare.
func (s *planner) awaitOrder(ctx context.Context) error {
	if err := s.checkOrder(ctx); err != nil {
		return step.Waiting("a lower member: %v", err)
	}
	return nil
}

// MoveHelps is true if the pod fits elsewhere, and on no node that reaches its volumes. If it seems
// to fit on one, something else keeps it Pending.
func MoveHelps(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (bool, error) {
	s, _, err := chooseMethod(ctx, c, swap)
	if err != nil {
		return false, err
	}
	m := s.members[0]
	near := sift.Only(s.index.nodes, func(node *corev1.Node) bool { return m.reachesOld(node) && s.serves(m, node) })
	_, verdict, err := s.bestNode(ctx, m, near)
	if err != nil {
		return false, err
	}
	return verdict.Answer != placement.Yes && !m.reachesOld(m.node), nil
}
