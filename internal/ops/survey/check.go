package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// Subject names what spec changes, as the plugin takes it.
func Subject(spec v1alpha1.SwapSpec) string {
	if spec.Workload != nil {
		return spec.Workload.Member()
	}
	return "sts/" + spec.StatefulSet
}

// CheckAlone refuses r while another rollout or a swap has its workload. It waits for a rollout of r's own batch.
func CheckAlone(ctx context.Context, c client.Reader, r *v1alpha1.VolumeRollout) error {
	var rollouts v1alpha1.VolumeRolloutList
	if err := c.List(ctx, &rollouts, client.InNamespace(r.Namespace)); err != nil && !lookup.KindMissing(err) {
		return err
	}
	if rival := rollout.Rival(r, lookup.Pointers(rollouts.Items)); rival != nil && rollout.SameBatch(r, rival) {
		return step.Waiting("rollout %s, which stops the same pods", rival.Name)
	} else if rival != nil {
		return step.Refuse(reasons.Busy, "rollout/%s has not ended, and is changing %s; wait for it, or cancel it",
			rival.Name, Subject(rival.Spec.Swap))
	}
	var swaps v1alpha1.VolumeSwapList
	if err := c.List(ctx, &swaps, client.InNamespace(r.Namespace)); err != nil {
		return err
	}
	if other := RunningSwap(r, swaps.Items); other != nil {
		return step.Refuse(reasons.Busy, "swap/%s is working on %s; wait for it, or cancel it with undo", other.Name, Subject(other.Spec))
	}
	return nil
}

// RunningSwap returns one of swaps that is at work on r's workload, or nil.
func RunningSwap(r *v1alpha1.VolumeRollout, swaps []v1alpha1.VolumeSwap) *v1alpha1.VolumeSwap {
	for _, swap := range lookup.Pointers(swaps) {
		if swap.Running() && rollout.Overlap(swap.Spec, r.Spec.Swap) {
			return swap
		}
	}
	return nil
}

// Check finds out all that can be known before the first member is changed. It returns the plan of each member that needs
// a swap. A plan is nil if it cannot be made before another member is back.
func (s *Survey) Check(ctx context.Context) (map[string]*plan.Plan, error) {
	spec := s.rollout.Spec
	if err := rollout.CheckOrder(spec.Order, spec.Swap.MemberNames()); err != nil {
		return nil, step.Refuse(reasons.Order, "%v", err)
	}
	queue := s.Queue()
	if why := s.WhyNotBegin(); why != "" && (len(queue) > 0 || rollout.OnlyFreesStranded(spec)) {
		advice := "mend that first, or if new or larger volumes will mend it, name the member and use --force"
		if s.Updating {
			advice = "let the update finish first"
		}
		return nil, step.Refuse(reasons.Unhealthy, "%s cannot be changed one member at a time, since %s; %s",
			Subject(spec.Swap), why, advice)
	}
	plans := map[string]*plan.Plan{}
	for i, next := range queue {
		var err error
		if next.Way == v1alpha1.ByGrowth {
			err = s.Grow(ctx, next.Name, client.DryRunAll)
		} else {
			var swap *v1alpha1.VolumeSwap
			if swap, plans[next.Name], err = s.plan(ctx, next.Name, i > 0 && s.WhyNotReady() != ""); i == 0 {
				s.first = swap
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// checkUnchanged keeps a rollout that is applied again, from Git or a backup, from undoing what has been done since.
func (s *Survey) checkUnchanged(name string) error {
	for _, one := range s.Open[name].Claims {
		if one.PVC.UID != s.rollout.Spec.Swap.Replaces[one.PVC.Name] {
			return step.Refuse(reasons.Mismatch, "claim %s has been replaced since the rollout was written, so %s is left alone",
				one.PVC.Name, name)
		}
	}
	return nil
}

// Swap returns the swap of one member, with no name yet, if it would pass its checks now.
func (s *Survey) Swap(ctx context.Context, name string) (*v1alpha1.VolumeSwap, error) {
	if s.first != nil && s.first.Spec.MemberNames()[0] == name {
		return s.first, nil
	}
	swap, _, err := s.plan(ctx, name, false)
	return swap, err
}

// plan leaves out the checks of budgets and of lower members if an earlier member of the rollout is down.
func (s *Survey) plan(ctx context.Context, name string, afterOthers bool) (_ *v1alpha1.VolumeSwap, planned *plan.Plan, err error) {
	if err := s.checkUnchanged(name); err != nil {
		return nil, nil, err
	}
	swap := s.swapOf(rollout.Part(s.rollout.Spec.Swap, name))
	if afterOthers {
		swap.Spec.Stop = v1alpha1.Delete
	}
	if leave := s.rollout.Spec.Leave; leave != nil {
		planned, err = plan.CheckAway(ctx, s.c, swap, *leave)
	} else {
		planned, err = plan.Check(ctx, s.c, swap)
	}
	if refused, is := errors.AsType[*step.RefusedError](err); is && afterOthers && refused.Reason == reasons.Set {
		return swap, nil, nil
	}
	return swap, planned, err
}

// Growing lists the member's claims that are to grow in place.
func (m *Member) Growing() []rollout.Claim {
	return slices.DeleteFunc(slices.Clone(m.Wants), func(want rollout.Claim) bool { return want.Way() != v1alpha1.ByGrowth })
}

// Claim is the member's claim of that name, which must exist.
func (m *Member) Claim(name string) *corev1.PersistentVolumeClaim {
	return m.Claims[slices.IndexFunc(m.Wants, func(want rollout.Claim) bool { return want.Name == name })].PVC
}

// Grow has the member's claims ask for their new sizes. It is the one call here that writes, unless options make it a dry run.
func (s *Survey) Grow(ctx context.Context, name string, options ...client.PatchOption) error {
	if err := s.checkUnchanged(name); err != nil {
		return err
	}
	for _, want := range s.Open[name].Growing() {
		if want.Request.Cmp(want.WantSize) == 0 {
			continue
		}
		before := s.Open[name].Claim(want.Name)
		claim := before.DeepCopy()
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = want.WantSize
		err := s.c.Patch(ctx, claim, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), options...)
		switch {
		case err == nil:
		case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot patch resource"):
			if len(options) == 0 { // in a dry run, whoever lacks the right leaves the check to the controller
				return err
			}
		case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
			return step.Refuse(reasons.Quota, "claim %s may not ask for %s: %v", want.Name, &want.WantSize, err)
		default:
			return fmt.Errorf("grow claim %s: %w", want.Name, err)
		}
	}
	return nil
}
