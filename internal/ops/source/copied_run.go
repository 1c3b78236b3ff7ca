package source

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// mostRestarts is how often a member's movers are replaced before the swap gives up.
const mostRestarts = 3

// Prepare ends with the new volumes nearly up to date, and the movers waiting for the final pass.
func (s copiedData) Prepare(ctx context.Context, r Run) error {
	if err := r.MakeVolumes(ctx); err != nil {
		return err
	}
	if err := s.eachMember(ctx, r, (*copier).warm); err != nil {
		return err
	}
	return step.Each(ctx, s.swap, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pods, err := lookup.MemberPods(ctx, s.c, s.swap.Namespace, planned.Member, planned.Name)
		if err != nil || (s.swap.Status.Member(planned.Member).Copy.Cold && !slices.ContainsFunc(pods, onNode)) {
			return err // nothing has shown yet that the node has the data
		}
		return s.tieHostPath(ctx, planned)
	})
}

// StillPrepared is false once a mover is lost or has failed, or the member's pod has left the sender's node.
func (s copiedData) StillPrepared(ctx context.Context, r Run) (bool, error) {
	err := s.eachMember(ctx, r, (*copier).warm)
	if step.Waits(err) {
		return false, nil
	}
	return err == nil, err
}

func (s copiedData) Copy(ctx context.Context, r Run) error {
	if err := s.eachMember(ctx, r, (*copier).finish); err != nil {
		return err
	}
	return step.Each(ctx, s.swap, s.tieHostPath)
}

func (s copiedData) Spoil(Run) {
	s.swap.Status.Round++
	for _, m := range s.swap.Status.Members {
		m.Copy.Stage = v1alpha1.CopyWarm
	}
}

// eachMember runs do for all members, so that they make headway together. A refusal outranks a wait.
func (s copiedData) eachMember(ctx context.Context, r Run, do func(*copier, context.Context) error) error {
	members, err := r.Members(ctx)
	if err != nil {
		return err
	}
	pods, err := r.Pods().List(ctx)
	if err != nil {
		return err
	}
	return step.Together(ctx, members, func(ctx context.Context, m workload.Member) error {
		planned := s.swap.Status.Member(m.Name)
		return do(&copier{c: s.c, swap: s.swap, run: r, member: m, planned: planned, state: planned.Copy, pods: pods}, ctx)
	})
}

// warm returns nil once all is copied that can be while the member runs.
func (c *copier) warm(ctx context.Context) error {
	err := c.tryWarm(ctx)
	if lost, is := errors.AsType[lostError](err); is {
		return c.restart(ctx, string(lost))
	}
	return err
}

func (c *copier) tryWarm(ctx context.Context) error {
	node, err := c.sourceNode()
	if err != nil {
		return err
	}
	if node != c.state.SourceNode {
		// A sender that stayed behind would keep the volumes from the member's new node.
		c.state.SourceNode = node
		return lostError("its pod has changed its node")
	}
	movers, err := c.start(ctx, !c.state.Cold)
	if err != nil {
		return err
	}
	if c.state.Stage == "" {
		if err := c.check(ctx, movers); err != nil {
			return err
		}
	}
	if !c.state.Cold {
		if err := c.write(ctx, movers, moverapi.Warm); err != nil {
			return err
		}
	}
	c.state.Stage = v1alpha1.CopyWarm
	return nil
}

func (c *copier) check(ctx context.Context, movers addresses) error {
	err := c.await(ctx, movers, moverapi.Check)
	// An NFS server may squash root, and still serve the member's own user.
	if refused, is := errors.AsType[*step.RefusedError](err); is && refused.Reason == reasons.Files && !c.state.AsMember && tools.HasUser(c.member.Next.Pod) {
		c.state.AsMember = true
		return lostError(refused.Message)
	} else if err != nil {
		return err
	}
	c.state.Stage = v1alpha1.CopyChecked
	return nil
}

// write stores that the new volumes are no longer empty, before a task makes them so.
func (c *copier) write(ctx context.Context, movers addresses, task moverapi.Task) error {
	c.state.Written = true
	if err := c.run.Save(ctx); err != nil {
		return err
	}
	if err := c.markUnfinished(ctx, true); err != nil {
		return err
	}
	return c.await(ctx, movers, task)
}

// markUnfinished says on the new PVs themselves whether they can be trusted, since a PV may outlive its swap.
func (c *copier) markUnfinished(ctx context.Context, unfinished bool) error {
	for _, name := range c.member.ClaimNames {
		pv, err := step.NeedVolume(ctx, c.c, c.swap.Status.Claim(name).NewVolume)
		if err != nil {
			return err
		}
		err = lookup.Patch(ctx, c.c, pv, func() {
			delete(pv.Annotations, v1alpha1.UnfinishedCopyAnnotation)
			if unfinished {
				metav1.SetMetaDataAnnotation(&pv.ObjectMeta, v1alpha1.UnfinishedCopyAnnotation, c.swap.Name)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// finish returns nil once the stopped member's data is on its new volumes. It replaces no mover:
// a new one would have to read everything again while the member is down.
func (c *copier) finish(ctx context.Context) error {
	if c.state.Stage == v1alpha1.CopyVerified {
		if err := c.markUnfinished(ctx, false); err != nil {
			return err
		}
		return c.checkNodes(ctx) // a dead node would never confirm that its mover has gone
	}
	node, err := c.sourceNode()
	if err != nil {
		return err
	}
	if node != c.state.SourceNode {
		return step.Refuse(reasons.Mover, "pod %s went to node %s just as it was stopped, and its mover is on node %s; try again",
			c.member.Name, node, c.state.SourceNode)
	}
	if c.state.Cold { // a warm copy's sender has had its mounts since before Stop
		if err := step.Each(ctx, c.swap, c.run.MakeReadable); err != nil {
			return err
		}
	}
	movers, err := c.start(ctx, true)
	if err == nil {
		err = c.write(ctx, movers, moverapi.Final)
	}
	if lost, is := errors.AsType[lostError](err); is {
		return step.Refuse(reasons.Mover, "the final pass over %s has broken off, since %s; try again", c.member.Name, lost)
	} else if err != nil {
		return err
	}
	c.state.Stage = v1alpha1.CopyVerified
	if err := c.run.Save(ctx); err != nil {
		return err
	}
	return c.markUnfinished(ctx, false)
}

// sourceNode is that of the member's pod, or else the one that was planned.
func (c *copier) sourceNode() (string, error) {
	pod := c.member.Pod
	if !onNode(pod) {
		return c.state.SourceNode, nil
	}
	return pod.Spec.NodeName, checkNamedNode(pod, c.swap.Spec.From.Data().Node)
}

// restart replaces both movers. A receiver that has crashed may have lost what it had not flushed, and a new sender trusts nothing.
func (c *copier) restart(ctx context.Context, why string) error {
	if c.state.Restarts >= mostRestarts {
		return step.Refuse(reasons.Mover, "the movers of %s were replaced %d times, and now %s", c.member.Name, mostRestarts, why)
	}
	c.state.Restarts++
	c.state.Movers, c.state.Stage, c.state.SilentSince = nil, "", nil
	if err := c.run.Save(ctx); err != nil {
		return err
	}
	if err := c.run.Pods().Remove(ctx, c.earlierMovers()); err != nil {
		return err
	}
	return step.Waiting("new movers for %s, since %s", c.member.Name, why)
}
