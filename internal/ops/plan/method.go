package plan

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
)

const zonalSnapshots = "a snapshot cannot be restored outside its zone"

// chooseMethod plans a swap. A move that may choose uses a snapshot where that can work, and otherwise a copy.
func chooseMethod(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*planner, *Plan, error) {
	data := swap.Spec.From.Data()
	switch {
	case !data.Current:
		return planBy(ctx, c, swap, "")
	case data.Method == v1alpha1.ByCopy:
		return planCopy(ctx, c, swap)
	}
	s, plan, err := planBy(ctx, c, swap, v1alpha1.BySnapshot)
	refused, _ := errors.AsType[*step.RefusedError](err)
	switch {
	case !data.ChoosesMethod():
	case refused != nil && slices.Contains([]string{reasons.NoSnapshots, reasons.NoNode, reasons.Claim}, refused.Reason):
		return copyInstead(ctx, c, swap, refused)
	case err == nil && s.heldBackBySnapshots():
		if other, copied, err := planCopy(ctx, c, swap); err == nil && len(copied.InPlace) < len(plan.InPlace) {
			copied.MethodReason = zonalSnapshots
			return other, copied, nil
		}
	}
	return s, plan, err
}

func planBy(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, method v1alpha1.Method) (*planner, *Plan, error) {
	swap = swap.DeepCopy()
	swap.Status.Method = method
	s, err := read(ctx, c, swap)
	if err != nil {
		return nil, nil, err
	}
	plan, err := s.plan(ctx)
	return s, plan, err
}

func planCopy(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*planner, *Plan, error) {
	image, err := tools.Image(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	if image == "" {
		return nil, nil, step.Refuse(reasons.NoTools, "a copy needs the tools image, which is not installed; %s", tools.HowToAdd)
	}
	return planBy(ctx, c, swap, v1alpha1.ByCopy)
}

// copyInstead is for a move that cannot go by snapshot. Without the tools image, that refusal stands.
func copyInstead(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, refused *step.RefusedError) (*planner, *Plan, error) {
	image, err := tools.Image(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	s, plan, err := planBy(ctx, c, swap, v1alpha1.ByCopy)
	if image != "" {
		if err == nil {
			plan.MethodReason = WhyNoSnapshot(refused)
		}
		return s, plan, err
	}
	// A copy that is refused in other words has got past what stopped the snapshot.
	if err == nil || (refused.Reason != reasons.NoNode && step.Refused(err) && err.Error() != refused.Error()) {
		SuggestTools(refused)
	}
	return nil, nil, refused
}

// WhyNoSnapshot is the cause in a refusal of a move by snapshot, without the advice that follows it.
func WhyNoSnapshot(refused *step.RefusedError) string {
	if refused.Reason == reasons.NoNode {
		return zonalSnapshots
	}
	cause, _, _ := strings.Cut(refused.Message, "; ")
	return cause
}

// SuggestTools adds to the refusal of a move by snapshot that a copy needs none.
func SuggestTools(refused *step.RefusedError) {
	if len(refused.Remedies) == 0 {
		refused.Message += ". With the tools image, the move can copy the files instead; " + tools.HowToAdd
	}
}

// heldBackBySnapshots tells whether a member that is to leave its zone stays there, and has snapshots that cannot leave it.
func (s *planner) heldBackBySnapshots() bool {
	return s.source.Traits().Relocates && s.swap.Spec.To == nil && slices.ContainsFunc(s.members, func(m *plannedMember) bool {
		return m.reachesOld(m.node) && slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return one.Reach != nil })
	})
}

// ByCopyAfterAll plans the copies of a running move that has given up its snapshots, and notes them in the swap's status.
// It returns the plan's warnings.
func ByCopyAfterAll(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) ([]string, error) {
	s, err := resume(ctx, c, swap)
	if err != nil {
		return nil, err
	}
	if err := s.chooseSources(ctx); err != nil {
		return nil, err
	}
	for _, one := range s.claims {
		if one.Class == nil {
			return nil, step.Refuse(reasons.Claim, "the StorageClass of claim %s was deleted during the swap", one.PVC.Name)
		}
		planned := swap.Status.Claim(one.PVC.Name)
		planned.StorageClass, planned.Shape = one.Planned.StorageClass, one.Planned.Shape
	}
	err = s.checkSource(ctx)
	return s.found.Warnings, err
}
