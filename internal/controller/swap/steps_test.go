package swap

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestSwapIsNeverPutBackOnceItsMembersMayStart(t *testing.T) {
	for step, canFail := range map[v1alpha1.Step]bool{
		v1alpha1.StepCheck: true, v1alpha1.StepPrepare: true, v1alpha1.StepStop: true, v1alpha1.StepCopy: true,
		v1alpha1.StepSwitch: true, v1alpha1.StepStart: false, v1alpha1.StepPutBack: false,
	} {
		swap := &v1alpha1.VolumeSwap{Status: v1alpha1.SwapStatus{Step: step}}
		r := &run{swap: swap, status: &swap.Status}
		if r.canFail() != canFail || r.stepFunc() == nil {
			t.Errorf("at %s: canFail = %t, want %t; and the step needs a function", step, r.canFail(), canFail)
		}
		if err := r.goTo(v1alpha1.StepStart); (err == nil) != (step == v1alpha1.StepSwitch) {
			t.Errorf("from %s to Start = %v, but only Switch leads there", step, err)
		}
	}
}
