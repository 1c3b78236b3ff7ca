//go:build api && full

package swap

import (
	"bytes"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

func TestQuotaThatShrinksAfterCheckCostsNoClaim(t *testing.T) {
	t.Parallel()
	for _, step := range []v1alpha1.Step{v1alpha1.StepStop, v1alpha1.StepSwitch} {
		t.Run(string(step), func(t *testing.T) {
			s := newScene(t, fakenode.Driver{}, 1).run()
			before := s.State()
			claim, _ := s.Bound("data-db-0")
			swap := s.NewSwap(fromEmpty, 0)
			s.Freeze(swap, s.at(place{step, 0}))
			s.quota(corev1.ResourceRequestsStorage, "500Mi")
			s.Thaw()
			s.Await(swap, "a failure", func() bool { return swap.Status.Failure != nil || swap.Status.Switching })
			rig.OK(t, rig.Is("whether it began to switch", swap.Status.Switching, false))
			s.AwaitFailure(swap, "Quota", "tight")
			now, _ := s.Bound("data-db-0")
			rig.OK(t, rig.Is("the claim", now.UID, claim.UID))
			s.WantEveryWrite("data-db-0")
			s.WantPutBack(before)
			rig.OK(t, rig.Is("whether the member was stopped", swap.Status.Stopped != nil, step == v1alpha1.StepSwitch))
		})
	}
}

func TestNobodyStopsIfTheTargetIsCordonedDuringPrepare(t *testing.T) {
	t.Parallel()
	for name, from := range map[string]v1alpha1.SwapSource{"move": fromCurrent, "empty": fromEmpty} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{}, 1).run()
			before := s.State()
			move, zone := s.NewMove(0)
			move.Spec.From = from
			s.Freeze(move, s.at(place{v1alpha1.StepStop, 0}))
			s.Cordon(s.Node(zone))
			s.Thaw()
			s.Await(move, "a failure", func() bool { return move.Status.Failure != nil || move.Status.Stopped != nil })
			s.WantStopped(before)
			s.AwaitFailure(move, "NoNode")
			s.WantUntouched(before)
		})
	}
}

func TestMemberOnNodeThatIsNotReadyIsRefusedAtOnce(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	before, node := s.State(), &corev1.Node{}
	rig.OK(t, s.Get(s.AwaitReady("db-0").Spec.NodeName, node))
	rig.OK(t, s.API.Status().Patch(t.Context(), node, client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`))))
	s.Fails(s.NewSwap(fromEmpty, 0), "NodeDown", node.Name, corev1.TaintNodeOutOfService)
	s.WantUntouched(before)
}

func TestSwapSaysWhyMemberDoesNotComeUp(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	s.Corrupt("data-db-0")
	move, _ := s.NewMove(0)
	s.Create(move)
	s.AwaitStep(move, v1alpha1.StepStart)
	s.awaitMessage(move, "CrashLoopBackOff; the way back is: kubectl ordinal undo")
}

func TestPrepareHasADeadlineOfItsOwn(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	s.Hold(fakenode.Snapshotting)
	move, _ := s.NewMove(0)
	move.Spec.PrepareDeadline = "24h"
	s.Create(move)
	s.AwaitStep(move, v1alpha1.StepPrepare)
	rig.OK(t, rig.Is("whether Prepare has about a day", time.Until(move.Status.Deadline.Time) > 23*time.Hour, true))
}

func TestMoveKeepsWithinTheDriversLimits(t *testing.T) {
	t.Parallel()
	for name, driver := range map[string]fakenode.Driver{
		"room for one more": {MaxSnapshots: 2, Profile: "never-stages=true,max-snapshots=2"},
		"one in a while":    {SnapshotInterval: 8 * time.Second, Profile: "never-stages=true,snapshot-interval=8s"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, driver, 1).run()
			s.Snapshot(0)
			move, _ := s.NewMove(0)
			s.Create(move)
			s.Await(move, "its end", func() bool {
				rig.OK(t, rig.Is("whether the driver refused a snapshot", strings.Contains(move.Outcome().Message, "ResourceExhausted"), false))
				return move.Status.Step == v1alpha1.StepDone
			})
			s.AwaitSuccess(move)
			s.WantEveryWrite("data-db-0")
		})
	}
}

func TestMoveOfAStoppedMemberSpendsOneOfALimitedNumberOfSnapshots(t *testing.T) {
	s := newScene(t, fakenode.Driver{MaxSnapshots: 3, Profile: "never-stages=true,max-snapshots=3"}, 1).run()
	move, _ := s.NewMove(0)
	s.Scale(0)
	s.AwaitGone("db-0", &corev1.Pod{})
	s.Succeeds(move)
	rig.OK(t, rig.Is("the swap's snapshots", len(s.ownSnapshots()), 1))
}

func TestMoveWithNoRoomForItsSnapshotIsRefused(t *testing.T) {
	s := newScene(t, fakenode.Driver{MaxSnapshots: 1, Profile: "max-snapshots=1"}, 1).run()
	s.Snapshot(0)
	before := s.State()
	s.Fails(s.NewSwap(fromCurrent, 0), "allows 1 snapshots", "delete one")
	s.WantUntouched(before)
}

func TestFinalSnapshotWaitsForUnstageThatNothingShows(t *testing.T) {
	s := newScene(t, fakenode.Driver{Stages: true}, 1).run()
	move, _ := s.NewMove(0)
	flush := s.Hold(fakenode.Unstaging)
	// The driver flushes only once the swap has seen the pod end.
	s.Intercept(func(w stage.Write) stage.Verdict {
		if bytes.Contains(w.Body, []byte(`"unmounted"`)) {
			flush()
		}
		return stage.Pass
	})
	s.Succeeds(move)
	s.WantEveryWrite("data-db-0")
}

func TestSwapWaitsForLowerMemberThatGoesDownAfterCheck(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2)
	s.DB.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
	higher := s.run().NewSwap(fromEmpty, 1)
	s.Freeze(higher, s.at(place{v1alpha1.StepStop, 0}))
	start := s.Hold(fakenode.Starting)
	s.DeletePod("db-0")
	s.Thaw()
	s.awaitMessage(higher, "db-0 is not Ready")
	start()
	s.AwaitSuccess(higher)
}
