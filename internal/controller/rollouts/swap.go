package rollouts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// mostRetries bounds the swaps of one member that lose a shared disruption budget to another workload's pod.
const mostRetries = 20

// swapName is the same after a restart, so that no member gets two swaps.
func (r *run) swapName(m *v1alpha1.RolloutMember) string {
	stem := strings.TrimRight(fmt.Sprintf("%.200s", strings.ReplaceAll(m.Name, "/", "-")), ".-")
	return fmt.Sprintf("%s-rollout-%.8s", stem, volumes.Hash(string(r.rollout.UID), m.Name, fmt.Sprint(m.Retries)))
}

// startSwap stores the member as running only once its swap exists. A running member whose swap is missing has then been cancelled.
func (r *run) startSwap(ctx context.Context, found *survey.Survey) error {
	swap, err := found.Swap(ctx, r.current.Name)
	if err != nil {
		return workload.WaitOutBudget(err)
	}
	swap.Name, swap.Labels = r.swapName(r.current), map[string]string{v1alpha1.RolloutLabel: string(r.rollout.UID)}
	if err := r.Client.Create(ctx, swap); err != nil {
		return step.CreationError("swap "+swap.Name, err)
	}
	r.noteSwap(r.current)
	return errAsleep
}

func (r *run) noteSwap(m *v1alpha1.RolloutMember) {
	m.State, m.Way, m.Swap, r.status.WaitingSince = v1alpha1.MemberRunning, v1alpha1.BySwap, r.swapName(m), nil
	r.note(metav1.ConditionUnknown, "Running", fmt.Sprintf("swap %s is changing %s", m.Swap, m.Name))
}

// adopt finds a swap that was created, and not stored in the status.
func (r *run) adopt(swaps []v1alpha1.VolumeSwap) bool {
	for _, m := range r.inState(v1alpha1.MemberPending, v1alpha1.MemberSkipped) {
		name := r.swapName(m)
		if slices.ContainsFunc(swaps, func(swap v1alpha1.VolumeSwap) bool { return swap.Name == name }) {
			r.noteSwap(m)
			return true
		}
	}
	return false
}

func (r *run) followSwap(ctx context.Context) error {
	m, cancelled := r.current, r.rollout.Spec.Cancelled
	swap, err := lookup.Find[v1alpha1.VolumeSwap](ctx, r.Client, r.rollout.Namespace, m.Swap)
	switch {
	case err != nil:
		return err
	case swap == nil && !cancelled:
		return step.Refuse(reasons.Cancelled, "swap %s was deleted, which cancels it", m.Swap)
	case swap == nil:
		m.State, m.Swap = v1alpha1.MemberPending, ""
		return nil
	case cancelled && swap.Running() && swap.Status.Step != v1alpha1.StepStart && swap.DeletionTimestamp == nil:
		// A swap that has switched its volumes meanwhile is not deleted: undo needs it.
		if err := r.Client.Delete(ctx, swap, client.Preconditions{UID: &swap.UID, ResourceVersion: &swap.ResourceVersion}); err != nil {
			return fmt.Errorf("cancel swap %s: %w", swap.Name, err)
		}
		r.note(metav1.ConditionUnknown, "Cancelling", fmt.Sprintf("swap %s is putting %s back", m.Swap, m.Name))
		return errAsleep
	case swap.Status.Step != v1alpha1.StepDone, swap.DeletionTimestamp != nil && swap.Status.Switched == nil:
		return errAsleep
	}
	switch outcome, failure := swap.Outcome(), swap.Status.Failure; {
	case outcome.Status == metav1.ConditionTrue:
		m.State = v1alpha1.MemberDone
	case outcome.Reason == reasons.Budget && failure != nil && failure.Step == v1alpha1.StepCheck && m.Retries < mostRetries:
		m.State, m.Swap = v1alpha1.MemberPending, ""
		m.Retries++
	default:
		return step.Refuse(outcome.Reason, "swap %s failed: %s", swap.Name, outcome.Message)
	}
	return r.save(ctx)
}
