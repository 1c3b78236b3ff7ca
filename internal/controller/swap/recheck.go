package swap

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// checkAgain repeats Check just before Stop. Prepare may have taken hours, and nobody is down yet.
func (r *run) checkAgain(ctx context.Context) error {
	s, err := read(ctx, r.Client, r.swap)
	if err != nil {
		return err
	}
	if r.swap.Spec.From.Current {
		err = s.chooseSources(ctx)
	} else {
		err = r.useNewVolumes(ctx, s)
	}
	if err != nil {
		return err
	}
	if s.world, err = readWorld(ctx, r.Client); err != nil {
		return err
	}
	for _, m := range s.seats {
		m.node = s.world.named[r.member(m.Name()).Node]
	}
	for _, m := range s.seats {
		if err := r.checkPlace(ctx, s, m); err != nil {
			return err
		}
	}
	for _, check := range []func(context.Context) error{s.checkClaims, s.awaitOrder, s.checkNodesUp, s.checkSnapshotRoom, s.checkRecreation, s.checkScratch} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return r.awaitSnapshotInterval(ctx)
}

// awaitOrder waits for a lower member that was Ready at Check. Another swap may have stopped it, and to fail would waste all of Prepare.
func (s *survey) awaitOrder(ctx context.Context) error {
	if err := s.checkOrder(ctx); err != nil {
		return waiting("a lower member: %v", err)
	}
	return nil
}

// useNewVolumes puts the volumes that the swap has by now in the place of their sources.
func (r *run) useNewVolumes(ctx context.Context, s *survey) error {
	for _, m := range s.seats {
		for _, one := range m.slots {
			planned := r.planned(one.claim.Name)
			pv, err := r.needVolume(ctx, planned.NewVolume)
			if err != nil {
				return err
			}
			one.planned.StorageClass, one.given, one.reach = planned.StorageClass, pv, placement.Reaches(pv)
		}
	}
	return nil
}

// checkPlace refuses a member whose pod could no longer run beside its new volumes.
// A move makes those only after Stop, so it can still choose another node.
func (r *run) checkPlace(ctx context.Context, s *survey, m *seat) error {
	planned := r.member(m.Name())
	if !r.swap.Spec.From.Current {
		return s.checkNode(ctx, m, planned.Node)
	}
	first, reach := m.slots[0], m.slots[0].reach
	first.reach = func(node *corev1.Node) bool { return node.Name == planned.Node && (reach == nil || reach(node)) }
	err := s.checkNode(ctx, m, planned.Node)
	first.reach = reach
	if _, refused := errors.AsType[*RefusedError](err); !refused {
		return err
	}
	return r.chooseAnotherNode(ctx, s, m, planned)
}

func (r *run) chooseAnotherNode(ctx context.Context, s *survey, m *seat, planned *v1alpha1.SwapMember) error {
	moves := m.node == nil || !m.reachesOld(m.node)
	if err := s.chooseNode(ctx, m, planned.FullNodes); err != nil {
		return err
	}
	if moves && m.reachesOld(m.node) && r.swap.Spec.To == nil {
		return refuse(ReasonNoNode, "node %s can no longer take %s, and no other place can but the one where its volumes are", planned.Node, m.Name())
	}
	planned.Node = m.node.Name
	return nil
}
