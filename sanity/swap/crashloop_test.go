//go:build api && full

package swap

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// crashed is an OrderedReady set of three with a snapshot, in which these members then crash-loop.
func crashed(t *testing.T, ordinals ...int32) (*scene, map[string][]fakenode.Write) {
	t.Helper()
	s := newScene(t, fakenode.Driver{Immediate: true}, 3)
	s.DB.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
	safe := s.run().Snapshot(0, 1, 2)
	for _, ordinal := range ordinals {
		s.Corrupt(fmt.Sprint("data-db-", ordinal))
		eventually(t, func() error {
			pod := &corev1.Pod{}
			return errors.Join(s.Get(fmt.Sprint("db-", ordinal), pod), rig.Is("Ready", lifecycle.PodReady(pod), false))
		})
	}
	return s, safe
}

func TestCrashLoopingMemberIsRestoredUnderBudget(t *testing.T) {
	s, safe := crashed(t, 1)
	s.budget(1, 2)
	before := s.State()
	s.Succeeds(s.NewSwap(fromSafe, 1))
	s.WantContents("data-db-1", safe["data-db-1"])
	s.WantSwapped(before, 1)
}

func TestWholeCrashLoopingSetIsRestored(t *testing.T) {
	s, safe := crashed(t, 0, 1, 2)
	before := s.State()
	s.Fails(s.NewSwap(fromSafe, 2), "db-1 is not Ready", "OrderedReady")
	s.WantUntouched(before)
	s.Succeeds(s.NewSwap(fromSafe, 0, 1, 2))
	for claim, writes := range safe {
		s.WantContents(claim, writes)
	}
	s.WantSwapped(before, 0, 1, 2)
}

func TestImpossibleEvictionIsRefusedBeforeAnybodyStops(t *testing.T) {
	t.Parallel()
	for name, crashing := range map[string][]int32{"all healthy": {}, "one crash-looping": {0}, "all crash-looping": {0, 1, 2}} {
		t.Run(name, func(t *testing.T) {
			s, safe := crashed(t, crashing...)
			s.budget(1, int32(3-len(crashing)))
			before := s.State()
			s.Fails(s.NewSwap(fromSafe, 0, 1, 2), "DisruptionBudget", "careful")
			s.WantUntouched(before)

			forced := s.NewSwap(fromSafe, 0, 1, 2)
			forced.Spec.Stop = v1alpha1.Delete
			s.Succeeds(forced)
			for claim, writes := range safe {
				s.WantContents(claim, writes)
			}
		})
	}
}
