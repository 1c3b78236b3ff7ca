package rollouts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// advance takes one step. It returns nil if there may be another to take at once.
func (r *run) advance(ctx context.Context) error {
	r.current = nil
	if running := r.inState(v1alpha1.MemberRunning); len(running) > 0 {
		if r.current = running[0]; r.current.Way == v1alpha1.ByGrowth {
			return r.followGrowth(ctx)
		}
		return r.followSwap(ctx)
	}
	var swaps v1alpha1.VolumeSwapList
	if len(r.status.Members) > 0 {
		if err := r.Client.List(ctx, &swaps, client.InNamespace(r.rollout.Namespace)); err != nil || r.adopt(swaps.Items) {
			return err
		}
	}
	switch left := len(r.inState(v1alpha1.MemberPending)); {
	case r.rollout.Spec.Cancelled && (left > 0 || len(r.status.Members) == 0):
		r.end(metav1.ConditionFalse, reasons.Cancelled, "cancelled; the members that are done stay as they are")
		return nil
	case r.rollout.Spec.Paused && (left > 0 || len(r.status.Members) == 0):
		r.status.Phase, r.status.WaitingSince = v1alpha1.RolloutPaused, nil
		r.note(metav1.ConditionUnknown, "Paused", "paused; no member is being changed")
		return errAsleep
	}
	r.status.Phase = v1alpha1.RolloutRunning
	if len(r.status.Members) == 0 {
		return r.begin(ctx)
	}
	if other := survey.RunningSwap(r.rollout, swaps.Items); other != nil && len(r.inState(v1alpha1.MemberPending)) > 0 {
		r.status.WaitingSince = nil // that swap has deadlines of its own
		return step.Waiting("swap %s, which is not this rollout's", other.Name)
	}
	return r.next(ctx)
}

// begin checks every member before the first is changed.
func (r *run) begin(ctx context.Context) error {
	key := r.rollout.Namespace + "/" + survey.Subject(r.rollout.Spec.Swap)
	if _, taken := r.beginning.LoadOrStore(key, true); taken {
		return step.Waiting("the checks of another rollout")
	}
	defer r.beginning.Delete(key)
	if err := survey.CheckAlone(ctx, r.Client, r.rollout); err != nil {
		if _, waits := errors.AsType[*step.WaitingError](err); waits {
			r.status.WaitingSince = nil // the other rollout has deadlines of its own
		}
		return err
	}
	found, err := survey.Take(ctx, r.Client, r.rollout)
	if err != nil {
		return err
	}
	if _, err := found.Check(ctx); err != nil {
		if r.rollout.Spec.Batch != nil { // another workload of the batch may share the budget
			return workload.WaitOutBudget(err)
		}
		return err
	}
	// The status lists the members in the order that is expected now.
	queued := sift.Map(found.Queue(), func(m rollout.Member) string { return m.Name })
	for _, name := range sift.Unique(slices.Concat(queued, r.rollout.Spec.Swap.MemberNames())) {
		r.status.Members = append(r.status.Members, v1alpha1.RolloutMember{Name: name, State: v1alpha1.MemberPending})
	}
	r.status.WaitingSince = nil
	r.noteWays(found)
	if err := r.save(ctx); err != nil {
		return err
	}
	return r.startNext(ctx, found)
}

// noteWays is repeated before each member: one that was skipped may need a change by now, and the other way round.
func (r *run) noteWays(found *survey.Survey) {
	for _, m := range r.inState(v1alpha1.MemberPending, v1alpha1.MemberSkipped) {
		m.State, m.Way = v1alpha1.MemberSkipped, ""
		if at := slices.IndexFunc(found.Members, func(seen rollout.Member) bool { return seen.Name == m.Name && seen.Way != "" }); at >= 0 {
			m.State, m.Way = v1alpha1.MemberPending, found.Members[at].Way
		}
	}
}

// mayFindMore is true if a member that had no pod may turn out to be stranded once the members below it run.
func (r *run) mayFindMore() bool {
	spec := r.rollout.Spec
	return rollout.OnlyFreesStranded(spec) && len(r.inState(v1alpha1.MemberSkipped)) > 0 && !spec.Cancelled && !spec.Paused
}

func (r *run) next(ctx context.Context) error {
	if len(r.inState(v1alpha1.MemberPending)) == 0 && !r.mayFindMore() {
		r.succeed()
		return nil
	}
	found, err := survey.Take(ctx, r.Client, r.rollout)
	if err != nil {
		return err
	}
	r.noteWays(found)
	return r.startNext(ctx, found)
}

// startNext starts the member whose turn it is, or ends the rollout.
func (r *run) startNext(ctx context.Context, found *survey.Survey) error {
	spec, queue := r.rollout.Spec, found.Queue()
	if len(queue) == 0 {
		if why := found.WhyNotReady(); why != "" && r.mayFindMore() {
			return step.Waiting("%s: %s", survey.Subject(spec.Swap), why)
		}
		r.succeed()
		return nil
	}
	if why := found.WhyNotStop(queue[0]); why != "" {
		return step.Waiting("%s before %s is changed: %s", survey.Subject(spec.Swap), queue[0].Name, why)
	}
	r.current = sift.First(r.inState(v1alpha1.MemberPending), func(m *v1alpha1.RolloutMember) bool { return m.Name == queue[0].Name })
	if r.current.Way == v1alpha1.BySwap {
		return r.startSwap(ctx, found)
	}
	r.current.State, r.status.WaitingSince = v1alpha1.MemberRunning, nil
	return r.save(ctx)
}

func (r *run) succeed() {
	r.end(metav1.ConditionTrue, reasons.RolledOut, fmt.Sprintf("members changed: %d; members that needed no change: %d",
		len(r.inState(v1alpha1.MemberDone)), len(r.inState(v1alpha1.MemberSkipped))))
}
