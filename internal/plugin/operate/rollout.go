package operate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// A rolloutJob is a proposal whose members are changed one at a time.
type rolloutJob struct {
	proposal
	order []string
	// undoes is the name of the rollout that this one reverses, if any.
	undoes string
	// templates are the changes after which the set's templates would match its claims.
	templates      []rollout.TemplateChange
	updateTemplate bool
}

// checkedRollout is a rollout that does not exist yet, with what its checks have found. found is nil if they could not be made.
type checkedRollout struct {
	*v1alpha1.VolumeRollout
	found *survey.Survey
	plans map[string]*plan.Plan
}

func (r checkedRollout) isNeeded() bool { return r.found == nil || len(r.found.Queue()) > 0 }

func (p proposal) draftRollout(c *cluster.Cluster, o SwapOptions) (*v1alpha1.VolumeRollout, error) {
	const mostMembers, mostClaims = 100, 200
	whole, err := p.draft(c, o)
	if err != nil {
		return nil, err
	}
	if len(p.members) > mostMembers || len(whole.Spec.Replaces) > mostClaims {
		return nil, fmt.Errorf("one rollout takes at most %d members and %d claims; name some of the members at a time",
			mostMembers, mostClaims)
	}
	meta := metav1.ObjectMeta{Namespace: whole.Namespace, Name: whole.Name}
	return &v1alpha1.VolumeRollout{ObjectMeta: meta, Spec: v1alpha1.RolloutSpec{Swap: whole.Spec}}, nil
}

// checkRollout runs the controller's checks.
func (s Session) checkRollout(ctx context.Context, r *v1alpha1.VolumeRollout) (checked checkedRollout, err error) {
	checked.VolumeRollout = r
	if err := survey.CheckAlone(ctx, s.API, r); err != nil {
		return checked, err
	}
	found, err := survey.Take(ctx, s.API, r)
	if err != nil {
		return checked, err
	}
	if checked.plans, err = found.Check(ctx); err == nil {
		checked.found = found
	}
	if refused, is := errors.AsType[*step.RefusedError](err); is && refused.Reason == reasons.Budget {
		refused.Message += "; wait until it allows that, or ignore it with --disable-eviction"
	}
	return checked, err
}

// mayCreate finds out before the question whether the cluster would take r.
func (s Session) mayCreate(ctx context.Context, r *v1alpha1.VolumeRollout, o SwapOptions) error {
	switch err := s.API.Create(ctx, r.DeepCopy(), client.DryRunAll); {
	case lookup.KindMissing(err):
		return errors.New("nothing was changed: the cluster has no VolumeRollout kind; " +
			"upgrade csi-ordinal, or run move for one member at a time")
	case err != nil && (!o.DryRun || !apierrors.IsForbidden(err)):
		return fmt.Errorf("create a rollout: %w", err)
	}
	return nil
}

// roll checks the job, shows it, asks, creates the rollout and follows it.
func (s Session) roll(ctx context.Context, c *cluster.Cluster, job rolloutJob, o SwapOptions) error {
	r, err := job.draftRollout(c, o)
	if err != nil {
		return err
	}
	r.Spec.Order = job.order
	checked, err := s.checkJob(ctx, &job, r, o)
	if err != nil {
		return err
	}
	updates := job.updateTemplate && len(job.templates) > 0
	if !checked.isNeeded() && !updates {
		s.Sayf("Nothing to do: no member of %s needs a change.", survey.Subject(r.Spec.Swap))
		s.sayTemplateChanges(job)
		return nil
	}
	if err := s.Confirm(job.describe(checked, o), o.Yes || o.DryRun); err != nil {
		return err
	}
	if o.DryRun {
		s.Sayf("This is a dry run, so nothing was changed.")
		return s.printRollouts(o, r)
	}
	if checked.isNeeded() {
		if err := errors.Join(s.runRollout(ctx, job, r, o), s.printRollouts(o, r)); err != nil {
			return err
		}
	}
	if updates {
		if err := s.updateTemplate(ctx, r.Spec.Swap.StatefulSet, job.templates); err != nil {
			return err
		}
	}
	s.sayTemplateChanges(job)
	s.sayDefinitionChanges(ctx, r.Spec.Swap, c.Claims)
	return nil
}

func (s Session) checkJob(ctx context.Context, job *rolloutJob, r *v1alpha1.VolumeRollout, o SwapOptions) (checkedRollout, error) {
	checked, err := s.checkRollout(ctx, r)
	if refused, is := errors.AsType[*step.RefusedError](err); is {
		refused.Message = "nothing was changed: " + refused.Message
		return checked, s.inSession(*refused)
	} else if err != nil {
		s.Warn("could not check the rollout from here, so the controller will, before it changes anything: " + err.Error())
	}
	unmeasured, err := s.checkDataFits(ctx, checked)
	if err == nil && job.updateTemplate && len(job.templates) > 0 {
		_, err = s.nextSet(ctx, r.Spec.Swap.StatefulSet, job.templates)
	}
	if err != nil {
		return checked, fmt.Errorf("nothing was changed: %w", err)
	}
	if len(unmeasured) > 0 {
		job.warnings = append(job.warnings, "kubelet has given no figure for the data on "+strings.Join(unmeasured, ", ")+
			". Each member is measured in its turn, before it stops, and one that does not fit halts the rollout.")
	}
	return checked, s.mayCreate(ctx, r, o)
}

// runRollout creates r, and follows it if that is asked for.
func (s Session) runRollout(ctx context.Context, job rolloutJob, r *v1alpha1.VolumeRollout, o SwapOptions) error {
	waiting, stop := detachable(ctx, o.Timeout)
	defer stop()
	if err := s.API.Create(ctx, r); err != nil {
		return fmt.Errorf("create rollout/%s: %w", r.Name, err)
	}
	s.Suggest(s.ordinal("pause", "rollout/"+r.Name),
		"Created rollout/%s. Ctrl-C only stops the waiting. To cancel it, use cancel. To pause it:", r.Name)
	if !o.Wait {
		return nil
	}
	if err := s.followRollouts(waiting, r); err != nil {
		return err
	}
	return s.concludeRollout(job, r)
}

func (s Session) concludeRollout(job rolloutJob, r *v1alpha1.VolumeRollout) error {
	outcome := r.Outcome()
	if outcome.Status != metav1.ConditionTrue {
		again := "Run the same command again"
		if job.undoes != "" {
			again = "Undo rollout/" + job.undoes + " again"
		}
		return fmt.Errorf("%s. The members after it are untouched. %s to go on, which skips those that are done", failureText(r), again)
	}
	s.Sayf("Done: %s.", outcome.Message)
	for _, m := range r.Status.Members {
		if m.Swap != "" {
			s.Suggest(s.ordinal("undo", "rollout/"+r.Name), "The old volumes are kept for %s at least. To go back to them:",
				r.Spec.Swap.KeepFor)
			break
		}
	}
	return nil
}

func failureText(r *v1alpha1.VolumeRollout) string {
	if !r.Ended() {
		return fmt.Sprintf("rollout/%s was deleted before it had ended", r.Name)
	}
	return fmt.Sprintf("rollout/%s failed (%s): %s", r.Name, r.Outcome().Reason, r.Outcome().Message)
}

func (s Session) printRollouts(o SwapOptions, all ...*v1alpha1.VolumeRollout) error {
	if o.Printer == nil {
		return nil
	}
	for _, r := range all {
		r = r.DeepCopy()
		r.ManagedFields, r.APIVersion, r.Kind = nil, v1alpha1.GroupVersion.String(), "VolumeRollout"
		if err := o.Printer.PrintObj(r, s.Out); err != nil {
			return err
		}
	}
	return nil
}
