package stage

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

var eventually = fakenode.Eventually

// Await reads swap until it is as wanted. It ends the test if the swap is Done first.
func (s *Scene) Await(swap *v1alpha1.VolumeSwap, what string, wanted func() bool) {
	s.t.Helper()
	now := &v1alpha1.VolumeSwap{}
	eventually(s.t, func() error {
		rig.OK(s.t, s.Refresh(swap.Name, now))
		if now.DeepCopyInto(swap); wanted() {
			return nil
		}
		err := fmt.Errorf("%s is at %q with %+v, want %s", swap.Name, swap.Status.Step, swap.Outcome(), what)
		if swap.Status.Step == v1alpha1.StepDone {
			s.t.Fatal(err)
		}
		return err
	})
}

// AwaitStep waits until swap is stored at step.
func (s *Scene) AwaitStep(swap *v1alpha1.VolumeSwap, step v1alpha1.Step) {
	s.t.Helper()
	s.Await(swap, string(step), func() bool { return swap.Status.Step == step })
}

// AwaitSuccess waits until swap is Done, and wants it to have succeeded.
func (s *Scene) AwaitSuccess(swap *v1alpha1.VolumeSwap) {
	s.t.Helper()
	s.Await(swap, "success", func() bool {
		return swap.Status.Step == v1alpha1.StepDone && swap.Outcome().Status == metav1.ConditionTrue
	})
}

// AwaitFailure wants each of texts in the outcome's reason or message.
func (s *Scene) AwaitFailure(swap *v1alpha1.VolumeSwap, texts ...string) {
	s.t.Helper()
	s.Await(swap, "failure", func() bool {
		return swap.Status.Step == v1alpha1.StepDone && swap.Outcome().Status == metav1.ConditionFalse
	})
	said := swap.Outcome().Reason + ": " + swap.Outcome().Message
	s.t.Log(said)
	for _, text := range texts {
		if !strings.Contains(said, text) {
			s.t.Errorf("the failure does not say %q", text)
		}
	}
}

// Succeeds is Create and AwaitSuccess.
func (s *Scene) Succeeds(swap *v1alpha1.VolumeSwap) {
	s.t.Helper()
	s.Create(swap)
	s.AwaitSuccess(swap)
}

// Fails is Create and AwaitFailure.
func (s *Scene) Fails(swap *v1alpha1.VolumeSwap, texts ...string) {
	s.t.Helper()
	s.Create(swap)
	s.AwaitFailure(swap, texts...)
}
