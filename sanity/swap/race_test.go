//go:build api && full

package swap

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

func TestSecondSwapOfMemberNeverRunsBesideFirst(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2).run()
	before := s.state()
	finish := s.Hold(fakenode.Provisioning)
	move, _ := s.newMove(0)
	second, other := s.newSwap(fromEmpty, 0, 1), s.newSwap(fromEmpty, 1)
	s.Create(move)
	s.awaitStep(move, v1alpha1.StepPrepare)
	s.Create(second)
	s.await(second, "word of the first", func() bool { return strings.Contains(second.Outcome().Message, move.Name) })
	finish()
	s.awaitSuccess(move)
	s.awaitFailure(second)
	s.wantEveryWrite("data-db-0")
	s.wantSwapped(before, 0)
	s.succeeds(other)
}

func TestOneOfSeveralSimultaneousSwapsWins(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before := s.state()
	swaps := []*v1alpha1.VolumeSwap{s.newSwap(fromEmpty, 0), s.newSwap(fromEmpty, 0), s.newSwap(fromEmpty, 0)}
	s.intercept(func(write) verdict { return refuse })
	s.Create(swaps[2], swaps[1], swaps[0])
	s.thaw()
	won := 0
	for _, swap := range swaps {
		if s.awaitStep(swap, v1alpha1.StepDone); swap.Outcome().Status == metav1.ConditionTrue {
			won++
		}
	}
	rig.OK(t, rig.Is("swaps that succeeded", won, 1))
	s.wantSwapped(before, 0)
	rig.OK(t, rig.Is("volumes", len(s.Volumes()), 2))
}

func TestPodThatAppearsForScaledAwayMemberLosesNoWrite(t *testing.T) {
	t.Parallel()
	during := func(step v1alpha1.Step) point {
		return func(swap *v1alpha1.VolumeSwap, w write) bool {
			return swap.Status.Step == step && strings.HasPrefix(w.resource, "persistentvolume")
		}
	}
	for name, from := range map[string]point{
		"Prepare": during(v1alpha1.StepPrepare), "Copy": during(v1alpha1.StepCopy), "Switch": during(v1alpha1.StepSwitch),
		"old claim going": claimIsDeleted, "no claim": claimIsCreatedAgain,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{}, 1).run()
			s.scale(0)
			s.awaitGone("db-0", &corev1.Pod{})
			move, zone := s.newMove(0)
			s.freeze(move, from)
			s.scale(1)
			s.AwaitReady("db-0")
			s.thaw()
			s.awaitSuccess(move)
			s.wantEveryWrite("data-db-0")
			rig.OK(t, rig.Is("zone", s.Volume("data-db-0").Zone, zone))
			s.wantTidy()
			eventually(t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
		})
	}
}
