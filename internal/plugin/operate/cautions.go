package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// This file has a plan's warnings about a command that is allowed, and may not do what its user means.

// cautionOfShrink catches a size such as 200G that was meant as 200Gi.
func cautionOfShrink(c *cluster.Cluster, from v1alpha1.SwapSource) []string {
	var shrinks []string
	for _, claim := range c.Claims {
		size, has := from.Data().Sizes[claim.Name].Quantity(), claim.Spec.Resources.Requests.Storage()
		if !size.IsZero() && size.Cmp(*has) < 0 {
			shrinks = append(shrinks, fmt.Sprintf("%s from %s to %s", claim.Name, has, &size))
		}
	}
	if len(shrinks) == 0 {
		return nil
	}
	return []string{"this shrinks " + text.List(shrinks) + "."}
}

// cautionOfScaledAway is for a command on a whole set, which stands for members.
func cautionOfScaledAway(c *cluster.Cluster, members []member.Member) []string {
	left := sift.Only(c.ScaledAway(members[0].Set.Name), func(m member.Member) bool { return !slices.ContainsFunc(members, m.Is) })
	if len(left) == 0 {
		return nil
	}
	return []string{"the volumes of members that are scaled away stay as they are, unless you name those members: " +
		text.List(member.Names(left)) + "."}
}

// cautionOfRollout is for a swap beside a rollout that is paused, or between two members.
func (s Session) cautionOfRollout(ctx context.Context, swap *v1alpha1.VolumeSwap) (cautions []string) {
	var all v1alpha1.VolumeRolloutList
	_ = s.API.List(ctx, &all, client.InNamespace(swap.Namespace)) // whoever may not see rollouts may still swap
	for _, r := range all.Items {
		if !r.Ended() && rollout.Overlap(swap.Spec, r.Spec.Swap) {
			cautions = append(cautions, fmt.Sprintf("rollout/%s has not ended. It halts if it comes to a member whose PVCs "+
				"were replaced meanwhile, and that still needs its change.", r.Name))
		}
	}
	return cautions
}

// cautionOfUndo is for undoing the last of a set's rollouts, which are oldest first.
func cautionOfUndo(all []*v1alpha1.VolumeRollout) (cautions []string) {
	latest := all[len(all)-1]
	if latest.Spec.Swap.From.Volumes != nil {
		return []string{"rollout/" + latest.Name + " was itself an undo, so this goes forward again. " +
			"To go further back, name an earlier rollout."}
	}
	for _, earlier := range slices.Backward(all[:len(all)-1]) {
		if earlier.Outcome().Status == metav1.ConditionTrue || earlier.Spec.Swap.From.Volumes != nil {
			break
		}
		var changed []string
		for _, m := range earlier.Status.Members {
			if m.State == v1alpha1.MemberDone && m.Swap != "" {
				changed = append(changed, m.Name)
			}
		}
		if len(changed) > 0 {
			cautions = append(cautions, fmt.Sprintf("an earlier run changed %s before it halted. To reverse that too, undo rollout/%s next.",
				strings.Join(changed, ", "), earlier.Name))
		}
	}
	return cautions
}
