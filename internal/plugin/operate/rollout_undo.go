package operate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// UndoAny cancels or reverses a rollout, or else a swap. For a set, it is the latest rollout, or a later swap of several members.
func (s Session) UndoAny(ctx context.Context, target string, o SwapOptions) error {
	kind := cluster.ParseTarget(target).Kind
	if strings.HasPrefix(target, "batch/") {
		return errors.New("a batch is undone one rollout at a time, as rollout/NAME; cancel takes a whole batch")
	}
	if kind != cluster.RolloutTarget && kind != cluster.SetTarget {
		return s.Undo(ctx, target, o)
	}
	all, err := s.rolloutsOf(ctx, target)
	if kind == cluster.SetTarget && (err == nil || errors.Is(err, errNoRollout)) {
		switch joint, err := s.jointSwapAfter(ctx, cluster.ParseTarget(target).Name, all); {
		case err != nil:
			return err
		case joint != nil:
			return s.Undo(ctx, "swap/"+joint.Name, o)
		case len(all) == 0:
			return s.Undo(ctx, target, o)
		}
	}
	if err != nil {
		return err
	}
	if o.Printer != nil {
		s.Prose = s.ErrOut
	}
	if open := sift.First(all, func(r *v1alpha1.VolumeRollout) bool { return !r.Ended() }); open != nil {
		return s.cancelRollout(ctx, open, o)
	}
	latest := all[len(all)-1]
	// Whoever repeats an undo that has halted does not mean to reverse that undo.
	if kind == cluster.SetTarget && latest.Spec.Swap.From.Volumes != nil && latest.Outcome().Status != metav1.ConditionTrue {
		names := sift.Map(all, func(r *v1alpha1.VolumeRollout) string { return "rollout/" + r.Name })
		return fmt.Errorf("the latest rollout of %s, %s, is an undo that has not finished; "+
			"to go on, name the rollout that it was undoing; %s",
			target, latest.Name, text.Choices("rollouts", names))
	}
	return s.reverseRollout(ctx, latest, cautionOfUndo(all), o)
}

// jointSwapAfter returns the set's newest swap of several members, unless one of its rollouts is open or newer.
func (s Session) jointSwapAfter(ctx context.Context, set string, rollouts []*v1alpha1.VolumeRollout) (*v1alpha1.VolumeSwap, error) {
	var list v1alpha1.VolumeSwapList
	if err := s.API.List(ctx, &list, client.InNamespace(s.Namespace)); err != nil {
		return nil, fmt.Errorf("list swaps: %w", err)
	}
	joint := sift.Only(lookup.Pointers(list.Items), func(sw *v1alpha1.VolumeSwap) bool {
		return sw.Spec.StatefulSet == set && len(sw.Spec.Ordinals) > 1 && !slices.ContainsFunc(rollouts, func(r *v1alpha1.VolumeRollout) bool {
			return !r.Ended() || sw.CreationTimestamp.Before(&r.CreationTimestamp)
		})
	})
	if len(joint) == 0 {
		return nil, nil
	}
	return slices.MaxFunc(joint, byAge), nil
}

func (s Session) cancelRollout(ctx context.Context, r *v1alpha1.VolumeRollout, o SwapOptions) error {
	err := s.agree(preview{
		title: fmt.Sprintf("Cancel rollout/%s, in namespace %s.", r.Name, s.Namespace),
		stops: []string{"nothing more, and a member that has stopped starts again on its original volumes"},
		keeps: []string{"the members that are done as they are; run undo again to reverse those"},
	}, o)
	if err == nil && !o.DryRun {
		waiting, stop := detachable(ctx, o.Timeout)
		defer stop()
		if err = s.steer(ctx, Cancel, r); err == nil && o.Wait {
			err = s.followRollouts(waiting, r)
		}
	}
	if err != nil {
		return err
	}
	return s.printRollouts(o, r)
}

// reverseRollout gives the members the volumes that r's swaps took from them, in the same order.
func (s Session) reverseRollout(ctx context.Context, r *v1alpha1.VolumeRollout, warnings []string, o SwapOptions) error {
	c, err := s.begin(ctx, o)
	if err != nil {
		return err
	}
	job := rolloutJob{undoes: r.Name, proposal: proposal{verb: "undo", title: "Undo rollout/" + r.Name, warnings: warnings,
		from: v1alpha1.SwapSource{Volumes: map[string]string{}}}}
	var grown []string
	for _, m := range r.Status.Members {
		if m.Way == v1alpha1.ByGrowth && m.State == v1alpha1.MemberDone {
			grown = append(grown, m.Name)
		}
		old, err := s.oldVolumes(ctx, c, m)
		if err != nil {
			return err
		}
		if len(old) > 0 {
			job.order = append(job.order, m.Name)
			maps.Copy(job.from.Volumes, old)
		}
	}
	noWayBack := "a growth in place leaves no old volume to go back to; shrink " + strings.Join(grown, ", ") + " with resize"
	switch {
	case len(job.order) == 0 && len(grown) > 0:
		return fmt.Errorf("rollout/%s cannot be undone: %s", r.Name, noWayBack)
	case len(job.order) == 0:
		return fmt.Errorf("no member is on volumes that rollout/%s gave it, so there is nothing to undo", r.Name)
	case len(grown) > 0:
		job.warnings = append(job.warnings, noWayBack+".")
	}
	if job.members, err = c.ResolveMembers(job.order...); err != nil {
		return err
	}
	job.warnings = append(job.warnings,
		"each member goes back to its data as it was when it stopped, and loses what it has written since. "+
			"Ready may not mean that it has caught up with the others. To go back with the present data, move or resize again.")
	return s.roll(ctx, c, job, o)
}

// oldVolumes has, by claim, the PVs that m's swap took from it. It is empty if there was no switch, or if that has been undone.
func (s Session) oldVolumes(ctx context.Context, c *cluster.Cluster, m v1alpha1.RolloutMember) (map[string]string, error) {
	swap, err := lookup.Find[v1alpha1.VolumeSwap](ctx, s.API, s.Namespace, m.Swap)
	switch {
	case err != nil:
		return nil, fmt.Errorf("read swap/%s: %w", m.Swap, err)
	case swap == nil && m.Swap != "" && m.State == v1alpha1.MemberDone:
		return nil, fmt.Errorf("swap/%s of %s is gone, and with it the names of the old volumes; undo the other members one by one",
			m.Swap, m.Name)
	case swap == nil || swap.Status.Switched == nil:
		return nil, nil
	}
	isOn := func(claim string, pv *v1alpha1.Volume) bool {
		now := sift.Named(c.Claims, claim)
		return now != nil && pv != nil && now.Spec.VolumeName == pv.Name
	}
	if !slices.ContainsFunc(swap.Status.Claims, func(was v1alpha1.SwapClaim) bool { return !isOn(was.Name, &was.OldVolume) }) {
		return nil, nil
	}
	old := map[string]string{}
	for _, was := range swap.Status.Claims {
		if !isOn(was.Name, was.NewVolume) {
			return nil, fmt.Errorf("claim %s is no longer on the volume that swap/%s gave it; undo the later change first",
				was.Name, swap.Name)
		}
		if err := s.stillThere(ctx, swap, was); err != nil {
			return nil, err
		}
		old[was.Name] = was.OldVolume.Name
	}
	return old, nil
}
