//go:build api && full

package swap

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

var eventually = fakenode.Eventually

// await reads swap until it is as wanted. It ends the test if the swap is Done first.
func (s *scene) await(swap *v1alpha1.VolumeSwap, what string, wanted func() bool) {
	s.t.Helper()
	eventually(s.t, func() error {
		now := &v1alpha1.VolumeSwap{}
		rig.OK(s.t, s.Get(swap.Name, now))
		if *swap = *now; wanted() {
			return nil
		}
		err := fmt.Errorf("%s is at %q with %+v, want %s", swap.Name, swap.Status.Step, swap.Outcome(), what)
		if swap.Status.Step == v1alpha1.StepDone {
			s.t.Fatal(err)
		}
		return err
	})
}

func (s *scene) awaitStep(swap *v1alpha1.VolumeSwap, step v1alpha1.Step) {
	s.t.Helper()
	s.await(swap, string(step), func() bool { return swap.Status.Step == step })
}

func (s *scene) awaitSuccess(swap *v1alpha1.VolumeSwap) {
	s.t.Helper()
	s.await(swap, "success", func() bool {
		return swap.Status.Step == v1alpha1.StepDone && swap.Outcome().Status == metav1.ConditionTrue
	})
}

// awaitFailure wants each of texts in the outcome's reason or message.
func (s *scene) awaitFailure(swap *v1alpha1.VolumeSwap, texts ...string) {
	s.t.Helper()
	s.await(swap, "failure", func() bool {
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

func (s *scene) succeeds(swap *v1alpha1.VolumeSwap) {
	s.t.Helper()
	s.Create(swap)
	s.awaitSuccess(swap)
}

func (s *scene) fails(swap *v1alpha1.VolumeSwap, texts ...string) {
	s.t.Helper()
	s.Create(swap)
	s.awaitFailure(swap, texts...)
}
