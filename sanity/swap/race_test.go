//go:build api && full

package swap

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

func TestSecondSwapOfMemberNeverRunsBesideFirst(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2).run()
	before := s.State()
	finish := s.Hold(fakenode.Provisioning)
	move, _ := s.NewMove(0)
	second, other := s.NewSwap(fromEmpty, 0, 1), s.NewSwap(fromEmpty, 1)
	s.Create(move)
	s.AwaitStep(move, v1alpha1.StepPrepare)
	s.Create(second)
	s.Await(second, "word of the first", func() bool { return strings.Contains(second.Outcome().Message, move.Name) })
	finish()
	s.AwaitSuccess(move)
	s.AwaitFailure(second)
	s.WantEveryWrite("data-db-0")
	s.WantSwapped(before, 0)
	s.Succeeds(other)
}

func TestOneOfSeveralSimultaneousSwapsWins(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before := s.State()
	swaps := []*v1alpha1.VolumeSwap{s.NewSwap(fromEmpty, 0), s.NewSwap(fromEmpty, 0), s.NewSwap(fromEmpty, 0)}
	s.Intercept(func(stage.Write) stage.Verdict { return stage.Refuse })
	s.Create(swaps[2], swaps[1], swaps[0])
	s.Thaw()
	won := 0
	for _, swap := range swaps {
		if s.AwaitStep(swap, v1alpha1.StepDone); swap.Outcome().Status == metav1.ConditionTrue {
			won++
		}
	}
	rig.OK(t, rig.Is("swaps that succeeded", won, 1))
	s.WantSwapped(before, 0)
	rig.OK(t, rig.Is("volumes", len(s.Volumes()), 2))
}

func TestPodThatAppearsForScaledAwayMemberLosesNoWrite(t *testing.T) {
	t.Parallel()
	during := func(step v1alpha1.Step) stage.Point {
		return func(swap *v1alpha1.VolumeSwap, w stage.Write) bool {
			return swap.Status.Step == step && strings.HasPrefix(w.Resource, "persistentvolume")
		}
	}
	for name, from := range map[string]stage.Point{
		"Prepare": during(v1alpha1.StepPrepare), "Copy": during(v1alpha1.StepCopy), "Switch": during(v1alpha1.StepSwitch),
		"old claim going": claimIsDeleted, "no claim": claimIsCreatedAgain,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{}, 1).run()
			s.Scale(0)
			s.AwaitGone("db-0", &corev1.Pod{})
			move, zone := s.NewMove(0)
			s.Freeze(move, from)
			s.Scale(1)
			s.AwaitReady("db-0")
			s.Thaw()
			s.AwaitSuccess(move)
			s.WantEveryWrite("data-db-0")
			rig.OK(t, rig.Is("zone", s.Volume("data-db-0").Zone, zone))
			s.WantTidy()
			eventually(t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
		})
	}
}
