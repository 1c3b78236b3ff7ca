package swap

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// start never rolls back: from here on the new volumes may hold new writes.
func (r *run) start(ctx context.Context) error {
	if r.status.Switched == nil {
		if err := r.commit(ctx); err != nil {
			return err
		}
		r.status.Switched, r.status.Deadline = new(metav1.NowMicro()), deadlineIn(r.swap.Spec.Deadline)
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	ready, message, err := r.awaitMembers(ctx)
	if err != nil {
		return err
	}
	if err := r.each(ctx, r.startProbation); err != nil {
		return err
	}
	switched := "the volumes were switched, and the old ones are kept"
	if len(r.swap.Spec.Seeds) == len(r.status.Claims) {
		switched = "the claims have their volumes"
	}
	if !ready {
		r.end(metav1.ConditionFalse, reasons.NotReady, switched+", but "+message)
		return nil
	}
	if slices.ContainsFunc(r.status.Members, r.workload.Present) {
		r.status.Ready = new(metav1.NowMicro())
	}
	r.end(metav1.ConditionTrue, "Swapped", switched)
	return nil
}

// awaitMembers waits until all members are Ready, or says why it has given up.
func (r *run) awaitMembers(ctx context.Context) (ready bool, whyNot string, err error) {
	absent, pod, err := r.workload.Unready(ctx)
	if err != nil {
		return false, "", err
	}
	if absent == "" {
		return r.onNewVolumes(ctx)
	}
	why, back := lifecycle.CannotStart(pod, time.Now()), plan.UndoCommand(r.swap.Namespace, r.swap.Name)
	if r.swap.DeletionTimestamp != nil || r.late() {
		if why != "" {
			why = " (" + why + ")"
		}
		return false, fmt.Sprintf("pod %s has not become Ready%s; see why with kubectl describe%s", absent, why, plan.GoBackClause(r.swap)), nil
	}
	superseded, err := r.inTheWay(ctx, newSide)
	if err != nil {
		return false, "", err
	}
	if len(superseded) > 0 {
		return false, fmt.Sprintf("claim %s was replaced again before pod %s was Ready", superseded[0].Name, absent), nil
	}
	if err := r.replaceMisplaced(ctx, pod); err != nil {
		return false, "", err
	}
	wait := step.Waiting("pod %s to be Ready", absent)
	if why != "" {
		wait.Message += ", but " + why
		if len(r.swap.Spec.Seeds) == 0 {
			wait.Message += "; the way back is: " + back.String()
		}
	}
	if pod == nil && !slices.Contains(r.swap.Spec.MemberNames(), absent) {
		return false, "", wait // no name is known to watch
	}
	return false, "", wait.Until(r.watchedPod(ctx, absent, lifecycle.PodReady))
}

// onNewVolumes tells whether the members, which are Ready, have the swap's volumes. A claim that was deleted meanwhile may be back with an empty one.
func (r *run) onNewVolumes(ctx context.Context) (on bool, whyNot string, err error) {
	for _, planned := range r.claims() {
		claim, err := r.claim(ctx, planned.Name)
		if err != nil {
			return false, "", err
		}
		// A set's retention policy may have deleted the claim of a member that is scaled away.
		if claim != nil && claim.Spec.VolumeName != planned.NewVolume.Name {
			return false, fmt.Sprintf("claim %s was replaced again, and no longer has the new volume", claim.Name), nil
		}
	}
	return true, "", nil
}

func (r *run) commit(ctx context.Context) error {
	if err := r.workload.Release(ctx); err != nil {
		return err
	}
	if err := r.source.Finish(ctx, nil); err != nil {
		return err
	}
	return r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		if err := r.noteInRecord(ctx, planned); err != nil {
			return err
		}
		behindClaim, err := r.behindClaim(ctx, planned)
		if err != nil {
			return err
		}
		if err := r.unlock(ctx, planned.NewVolume, behindClaim); err != nil {
			return err
		}
		return r.unlock(ctx, &planned.OldVolume, r.setAside(planned))
	})
}

// noteInRecord says in the new volume's timeline what it replaced, and with what.
func (r *run) noteInRecord(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	before := " in place of PV " + planned.OldVolume.Name
	if planned.Seeded() {
		before = ", which had no volume"
	}
	message := fmt.Sprintf("swap %s put it behind claim %s%s, %s", r.swap.Name, planned.Name, before, r.source.Describe(planned))
	_, err := r.Ledger.EditRecord(ctx, planned.NewVolume.Name, func(record *v1alpha1.VolumeRecord) error {
		if record.Spec.Driver == "" {
			return step.Waiting("the record of PV %s", planned.NewVolume.Name)
		}
		if record.Status.Source == nil {
			record.Status.Source = source.SnapshotOf(planned)
		}
		if !slices.ContainsFunc(record.Status.Timeline, func(e v1alpha1.Entry) bool { return e.Message == message && !e.Time.Before(&r.swap.CreationTimestamp) }) {
			if r.status.Member(planned.Member).Copy != nil {
				record.Note(time.Now(), v1alpha1.Copied, "from PV "+planned.OldVolume.Name)
			}
			record.Note(time.Now(), "Swapped", message)
		}
		return nil
	})
	return err
}
