package rollouts

import (
	"context"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// followGrowth has the current member's claims ask for more, and waits until they have it. A cancel cannot take that back.
func (r *run) followGrowth(ctx context.Context) error {
	m := r.current
	if r.rollout.Spec.Cancelled {
		m.State = v1alpha1.MemberPending
		return nil
	}
	found, err := survey.Take(ctx, r.Client, r.rollout)
	if err != nil {
		return err
	}
	open := found.Open[m.Name]
	if open == nil || rollout.WayOf(open.Wants, open.Misplaced) == v1alpha1.BySwap { // somebody else has changed the member
		return r.endGrowth(ctx, v1alpha1.MemberPending)
	}
	if err := found.Grow(ctx, m.Name); err != nil {
		return err
	}
	// A pod that was restarted has a successor to wait for.
	mounted := open.Present && (m.RestartedPod != "" || (open.Pod != nil && open.Pod.Spec.NodeName != ""))
	for _, want := range open.Growing() {
		if stage, cause := rollout.StageOf(open.Claim(want.Name), want.WantSize, mounted); stage != rollout.Grown {
			return r.awaitClaim(ctx, found, want.Name, stage, cause)
		}
	}
	if m.RestartedPod != "" && open.Present && !lifecycle.PodReady(open.Pod) {
		return step.Waiting("%s to be Ready after its restart", m.Name)
	}
	return r.endGrowth(ctx, v1alpha1.MemberDone)
}

func (r *run) endGrowth(ctx context.Context, state v1alpha1.MemberState) error {
	r.current.State, r.current.Growth, r.status.WaitingSince = state, "", nil
	return r.save(ctx)
}

func (r *run) awaitClaim(ctx context.Context, found *survey.Survey, claim string, stage rollout.Stage, cause string) error {
	m, pod := r.current, found.Open[r.current.Name].Pod
	replaced := m.RestartedPod != "" && pod != nil && pod.UID != m.RestartedPod
	if m.RestartedPod != "" && (pod == nil || pod.DeletionTimestamp != nil) {
		return step.Waiting("%s to restart, so that the file system of claim %s can grow", m.Name, claim)
	}
	seen := claim + ": " + string(stage)
	if replaced {
		seen += " after a restart"
	}
	if m.Growth != seen {
		m.Growth, r.status.WaitingSince = seen, nil
	}
	restart, whyGiveUp := rollout.Growth{Stage: stage, Cause: cause, Lasted: r.waited(), Restarted: replaced}.Next(r.Patience)
	switch {
	case whyGiveUp != "":
		m.WhyNoGrowth = whyGiveUp
		return r.endGrowth(ctx, v1alpha1.MemberPending)
	case restart && pod != nil:
		own := found.Members[slices.IndexFunc(found.Members, func(other rollout.Member) bool { return other.Name == m.Name })]
		if why := found.WhyNotStop(own); why != "" {
			return step.Waiting("the moment to restart %s: %s", m.Name, why)
		}
		m.RestartedPod = pod.UID
		if err := r.save(ctx); err != nil {
			return err
		}
		if err := workload.Restart(ctx, r.Client, r.rollout.Spec.Swap.Stop, pod); err != nil {
			return workload.WaitOutBudget(err)
		}
	}
	return step.Waiting("%s of claim %s", map[rollout.Stage]string{
		rollout.Unanswered: "a resizer to take up the volume", rollout.Expanding: "the driver to expand the volume",
		rollout.Failing: "the driver, which has refused, to expand the volume", rollout.FileSystem: "kubelet to grow the file system",
	}[stage], claim)
}
