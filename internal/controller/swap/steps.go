package swap

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// transitions has the steps that may follow each step. Done may follow any, since a swap that was restored from a backup ends at once.
var transitions = map[v1alpha1.Step][]v1alpha1.Step{
	v1alpha1.StepCheck:   {v1alpha1.StepPrepare},
	v1alpha1.StepPrepare: {v1alpha1.StepStop, v1alpha1.StepPutBack},
	// Stop goes back to Prepare if a mover is lost before any member has stopped.
	v1alpha1.StepStop: {v1alpha1.StepCopy, v1alpha1.StepSwitch, v1alpha1.StepPrepare, v1alpha1.StepPutBack},
	// These two go back to Stop if a member has run meanwhile. Copy goes back to Prepare when a move gives up its snapshots for a copy.
	v1alpha1.StepCopy:   {v1alpha1.StepSwitch, v1alpha1.StepStop, v1alpha1.StepPrepare, v1alpha1.StepPutBack},
	v1alpha1.StepSwitch: {v1alpha1.StepStart, v1alpha1.StepStop, v1alpha1.StepPutBack},
	// From Start on nothing is put back, since the new volumes may hold new writes.
	v1alpha1.StepStart:   {},
	v1alpha1.StepPutBack: {},
}

// stepFunc is nil for a step of a newer controller.
func (r *run) stepFunc() func(context.Context) error {
	return map[v1alpha1.Step]func(context.Context) error{
		v1alpha1.StepCheck: r.check, v1alpha1.StepPrepare: r.prepare, v1alpha1.StepStop: r.stop, v1alpha1.StepCopy: r.copy,
		v1alpha1.StepSwitch: r.switchOver, v1alpha1.StepStart: r.start, v1alpha1.StepPutBack: r.putBack,
	}[r.status.Step]
}

func (r *run) mayGoTo(step v1alpha1.Step) bool {
	return slices.Contains(transitions[r.status.Step], step)
}

// canFail tells whether a refusal ends the swap. At Check there is nothing to put back.
func (r *run) canFail() bool {
	return r.status.Step == v1alpha1.StepCheck || r.mayGoTo(v1alpha1.StepPutBack)
}

func (r *run) goTo(step v1alpha1.Step) error {
	if !r.mayGoTo(step) {
		return fmt.Errorf("step %s may not follow step %s", step, r.status.Step)
	}
	r.enter(step)
	return nil
}

func (r *run) enter(step v1alpha1.Step) {
	r.status.Step = step
	r.say(metav1.ConditionUnknown, "Running", "at step "+string(step))
}
