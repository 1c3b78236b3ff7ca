package rollouts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// longestPause is in units of Poll.
const longestPause = 50

// errAsleep means that a watch will wake the rollout.
var errAsleep = errors.New("asleep")

// run is one look at one rollout.
type run struct {
	*reconciler
	rollout *v1alpha1.VolumeRollout
	// status is the rollout's own, and stored is what the API server has.
	status, stored *v1alpha1.RolloutStatus
	// current is the member that is being begun or changed. A refusal is held against it.
	current *v1alpha1.RolloutMember
}

func newRun(r *reconciler, rollout *v1alpha1.VolumeRollout) *run {
	return &run{reconciler: r, rollout: rollout, status: &rollout.Status, stored: rollout.Status.DeepCopy()}
}

// work takes the rollout as far as it can go now, and stores where that is.
func (r *run) work(ctx context.Context) (result reconcile.Result, err error) {
	for err == nil && !r.rollout.Ended() {
		err = r.advance(ctx)
	}
	if waiting, is := errors.AsType[*step.WaitingError](err); is {
		if err = r.wait(waiting); err == nil {
			result.RequeueAfter = min(max(r.waited()/5, r.Poll), longestPause*r.Poll)
		}
	}
	if refused, is := errors.AsType[*step.RefusedError](err); is {
		r.halt(refused)
	} else if err != nil && !errors.Is(err, errAsleep) {
		r.note(metav1.ConditionUnknown, "Retrying", "trying again after: "+err.Error())
		return result, errors.Join(err, r.save(ctx))
	}
	return result, r.save(ctx)
}

// wait notes what is waited for. It refuses once that has lasted for the swaps' deadline.
func (r *run) wait(waiting *step.WaitingError) error {
	if r.status.WaitingSince == nil {
		r.status.WaitingSince = new(metav1.NowMicro())
	}
	if deadline := r.rollout.Spec.Swap.Deadline; r.waited() > deadline.Value() {
		return step.Refuse(reasons.Deadline, "the deadline of %s has passed while %s", deadline, waiting.Message)
	}
	r.note(metav1.ConditionUnknown, "Waiting", waiting.Message)
	return nil
}

func (r *run) waited() time.Duration {
	if r.status.WaitingSince == nil {
		return 0
	}
	return time.Since(r.status.WaitingSince.Time)
}

func (r *run) halt(refused *step.RefusedError) {
	message := "nothing was changed: " + refused.Error()
	if r.current != nil {
		r.current.State, message = v1alpha1.MemberFailed, fmt.Sprintf("halted at %s: %s", r.current.Name, refused)
		if why := r.current.WhyNoGrowth; why != "" {
			message += " (it needs new volumes, since " + why + ")"
		}
	} else if len(r.status.Members) > 0 {
		message = "halted: " + refused.Error()
	}
	r.end(metav1.ConditionFalse, refused.Reason, message)
}

func (r *run) end(outcome metav1.ConditionStatus, reason, message string) {
	r.status.Phase, r.status.Ended, r.status.WaitingSince = v1alpha1.RolloutDone, new(metav1.Now()), nil
	r.note(outcome, reason, message)
}

func (r *run) note(outcome metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&r.status.Conditions, metav1.Condition{
		Type: v1alpha1.Succeeded, Status: outcome, Reason: reason, Message: fmt.Sprintf("%.8000s", message),
	})
}

func (r *run) save(ctx context.Context) error {
	if all := r.status.Members; len(all) > 0 {
		r.status.Progress = fmt.Sprintf("%d/%d", len(r.inState(v1alpha1.MemberDone, v1alpha1.MemberSkipped)), len(all))
	}
	if equality.Semantic.DeepEqual(r.status, r.stored) {
		return nil
	}
	// The reply would take the place of the members that this run points at.
	sent := r.rollout.DeepCopy()
	if err := r.Client.Status().Update(ctx, sent); err != nil {
		return fmt.Errorf("store the status: %w", err)
	}
	r.rollout.ResourceVersion, r.stored = sent.ResourceVersion, r.status.DeepCopy()
	return nil
}

func (r *run) inState(states ...v1alpha1.MemberState) []*v1alpha1.RolloutMember {
	var all []*v1alpha1.RolloutMember
	for i := range r.status.Members {
		all = append(all, &r.status.Members[i])
	}
	return sift.Only(all, func(m *v1alpha1.RolloutMember) bool { return slices.Contains(states, m.State) })
}
