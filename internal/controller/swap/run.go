package swap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// run takes one swap as far as it can go now.
type run struct {
	*reconciler
	Client *stepClient
	lane   *lane
	source source.Source
	swap   *v1alpha1.VolumeSwap
	status *v1alpha1.SwapStatus
	stored *v1alpha1.SwapStatus
	// storedAt is when the status last changed. It is zero if this controller has not seen that.
	storedAt time.Time
	// unsaid is the last wait, if it was too brief for the status.
	unsaid string
	// workload and namespace are read anew before each step.
	workload  workload.Workload
	namespace *corev1.Namespace
	// sleep is set if the run ended in a wait that needs no polling.
	sleep *sleep
}

func newRun(r *reconciler, own *lane, swap *v1alpha1.VolumeSwap) *run {
	started := &run{reconciler: r, Client: newStepClient(r.Client, r.Cache), lane: own, swap: swap, status: &swap.Status, stored: swap.Status.DeepCopy()}
	started.source = source.Of(started.Client, swap)
	return started
}

// advance runs steps until one has to wait. A step returns nil once it has named the next.
func (r *run) advance(ctx context.Context) error {
	if r.status.Step == "" {
		r.status.SwapUID, r.status.Deadline = r.swap.UID, deadlineIn(r.swap.Spec.Deadline)
		r.enter(v1alpha1.StepCheck)
	} else if r.status.SwapUID != r.swap.UID && r.status.Step != v1alpha1.StepDone {
		r.end(metav1.ConditionFalse, reasons.Mismatch, "this swap was restored from a backup, so nothing was done")
	}
	for r.status.Step != v1alpha1.StepDone {
		do := r.stepFunc()
		if do == nil {
			return fmt.Errorf("step %q is from a newer controller", r.status.Step)
		}
		if err := r.Save(ctx); err != nil {
			return err
		}
		err := r.copyInstead(ctx, r.attempt(ctx, do))
		if refused, ok := errors.AsType[*step.RefusedError](err); ok && r.canFail() {
			r.fail(refused)
		} else if err != nil {
			return r.pause(ctx, err)
		}
	}
	return r.Save(ctx)
}

func (r *run) attempt(ctx context.Context, do func(context.Context) error) error {
	if err := r.look(ctx); err != nil {
		return err
	}
	if !r.canFail() {
		return do(ctx)
	}
	if running, err := r.mayBeRunning(ctx); err != nil {
		return err
	} else if running {
		return r.finishSwitch(ctx, do)
	}
	switch {
	case r.namespace.DeletionTimestamp != nil:
		return step.Refuse(reasons.Cancelled, "the namespace is being deleted")
	case r.swap.DeletionTimestamp != nil:
		return step.Refuse(reasons.Cancelled, "the swap was cancelled")
	case r.workload.Gone() && r.status.Step != v1alpha1.StepCheck:
		return step.Refuse(reasons.Set, "%s was deleted", r.workload)
	}
	if err := r.checkConsent(ctx); err != nil {
		return err
	}
	// A late Switch that has begun still gets one more try: finishing it is as quick as putting it back.
	late, waitedFor := r.late(), cmp.Or(r.unsaid, r.swap.Outcome().Message)
	if !late || (r.status.Step == v1alpha1.StepSwitch && r.status.Switching) {
		err := do(ctx)
		if err == nil || step.Refused(err) || !late {
			return err
		}
		waitedFor = err.Error()
	}
	allowed := r.swap.Spec.Deadline
	if r.status.Step == v1alpha1.StepPrepare {
		allowed = r.prepareDeadline()
	}
	return step.Refuse(reasons.Deadline, "the deadline of %s passed at step %s: %s", allowed, r.status.Step, waitedFor)
}

func (r *run) look(ctx context.Context) (err error) {
	r.Client.forget()
	if r.namespace, err = r.readNamespace(ctx); err != nil {
		return err
	}
	r.workload, err = workload.Read(ctx, r.Client, r.Client, r.swap)
	return err
}

// readNamespace trusts the cache only for a namespace that is not being deleted, and never in PutBack,
// which keeps the new volumes of a namespace that is.
func (r *run) readNamespace(ctx context.Context) (*corev1.Namespace, error) {
	cached, err := lookup.Find[corev1.Namespace](ctx, r.Cache, "", r.swap.Namespace)
	if err != nil || (cached != nil && cached.DeletionTimestamp == nil && r.status.Step != v1alpha1.StepPutBack) {
		return cached, err
	}
	live := &corev1.Namespace{}
	return live, r.Client.Get(ctx, types.NamespacedName{Name: r.swap.Namespace}, live)
}

func deadlineIn(allowed v1alpha1.Duration) *metav1.Time {
	// Times are stored in whole seconds; rounding up never cuts a step short.
	return new(metav1.NewTime(time.Now().Add(allowed.Value() + time.Second).Truncate(time.Second)))
}

func (r *run) prepareDeadline() v1alpha1.Duration {
	return cmp.Or(r.swap.Spec.PrepareDeadline, r.swap.Spec.Deadline)
}

func (r *run) late() bool {
	return r.status.Deadline != nil && time.Now().After(r.status.Deadline.Time)
}

func (r *run) say(status metav1.ConditionStatus, reason, message string) {
	const most = 4096
	r.unsaid = ""
	message = strings.ToValidUTF8(message[:min(len(message), most)], "")
	meta.SetStatusCondition(&r.status.Conditions, metav1.Condition{Type: v1alpha1.Succeeded, Status: status, Reason: reason, Message: message, ObservedGeneration: r.swap.Generation})
}

// warn notes one sentence for each start, however often a step is repeated.
func (r *run) warn(start, rest string) {
	if !slices.ContainsFunc(r.status.Warnings, func(warning string) bool { return strings.HasPrefix(warning, start) }) {
		r.status.Warnings = append(r.status.Warnings, start+rest)
	}
}

func (r *run) fail(cause *step.RefusedError) {
	r.status.Failure = &v1alpha1.Failure{Step: r.status.Step, Reason: cause.Reason, Message: cause.Error(), Remedies: sift.Map(cause.Remedies, advice.Command.String)}
	if r.status.Step == v1alpha1.StepCheck {
		r.end(metav1.ConditionFalse, cause.Reason, cause.Error())
		return
	}
	r.enter(v1alpha1.StepPutBack)
}

func (r *run) end(status metav1.ConditionStatus, reason, message string) {
	r.status.Step, r.status.Ended = v1alpha1.StepDone, new(metav1.Now())
	r.say(status, reason, message)
}

// pause shows what the swap is waiting for. It returns err only if that is no ordinary wait.
func (r *run) pause(ctx context.Context, err error) error {
	if apierrors.IsConflict(err) {
		return nil // the next poll reads everything again
	}
	wait, ordinary := errors.AsType[*step.WaitingError](err)
	if !ordinary {
		klog.FromContext(ctx).Error(err, "A step will be tried again", "step", r.status.Step)
	}
	if due := r.storedAt.Add(briefWait * r.Poll); ordinary && time.Now().Before(due) && r.isStored() {
		r.unsaid, r.sleep = err.Error(), r.sleepOn(wait).endingBy(due)
		return nil
	}
	r.say(metav1.ConditionUnknown, "Running", err.Error())
	if err := r.Save(ctx); err != nil {
		return err
	}
	r.sleep = r.sleepOn(wait)
	return nil
}

func (r *run) isStored() bool { return equality.Semantic.DeepEqual(r.stored, r.status) }

// Save is the one place that writes the status. It is conditional on the version that was read.
func (r *run) Save(ctx context.Context) error {
	if r.isStored() {
		return nil
	}
	// The reply goes to a copy, so that pointers into the status stay good.
	sent := r.swap.DeepCopy()
	if err := r.Client.Status().Update(ctx, sent); err != nil {
		return err
	}
	r.swap.ResourceVersion = sent.ResourceVersion
	if r.stored.Step != r.status.Step {
		r.announce(ctx)
	}
	r.stored, r.storedAt = r.status.DeepCopy(), time.Now()
	return nil
}

func (r *run) announce(ctx context.Context) {
	outcome := r.swap.Outcome()
	klog.FromContext(ctx).Info("Swap", "step", r.status.Step, "message", outcome.Message)
	switch outcome.Status {
	case metav1.ConditionTrue:
		r.Events.Event(r.swap, corev1.EventTypeNormal, string(reasons.Swapped), outcome.Message)
	case metav1.ConditionFalse:
		r.Events.Event(r.swap, corev1.EventTypeWarning, string(reasons.SwapFailed), outcome.Message)
	default:
		return
	}
	r.finished.WithLabelValues(outcome.Reason).Inc()
}

func (r *run) check(ctx context.Context) error {
	if r.swap.Spec.AllowsClone != nil {
		return r.consent(ctx)
	}
	r.lane.checking.Lock()
	defer r.lane.checking.Unlock()
	made, err := plan.Check(ctx, r.Client, r.swap)
	if err != nil {
		return err
	}
	r.status.Members, r.status.Claims, r.status.SetUID = made.Members, made.Claims, made.SetUID
	r.status.Method, r.status.MethodReason = made.Method, made.MethodReason
	r.source = source.Of(r.Client, r.swap)
	r.status.Rehearsed, r.status.Deadline = made.NoRehearsal, deadlineIn(r.prepareDeadline())
	if err := r.goTo(v1alpha1.StepPrepare); err != nil {
		return err
	}
	return r.Save(ctx)
}

func (r *run) claims() []*v1alpha1.SwapClaim { return lookup.Pointers(r.status.Claims) }

func (r *run) claim(ctx context.Context, name string) (*corev1.PersistentVolumeClaim, error) {
	return lookup.Find[corev1.PersistentVolumeClaim](ctx, r.Client, r.swap.Namespace, name)
}

func (r *run) each(ctx context.Context, do func(context.Context, *v1alpha1.SwapClaim) error) error {
	return step.Each(ctx, r.swap, do)
}

func (r *run) forEach(do func(context.Context, *v1alpha1.SwapClaim) error) func(context.Context) error {
	return func(ctx context.Context) error { return r.each(ctx, do) }
}

// ExposeIf notes that a pod which the swap was not holding down may have run on a new volume.
// That is never forgotten, and such a volume is never deleted.
func (r *run) ExposeIf(mayHaveRun bool) { r.status.Exposed = r.status.Exposed || mayHaveRun }
