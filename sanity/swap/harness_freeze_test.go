//go:build api && full

package swap

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

// point picks the write at which a swap is frozen. It sees the swap as it is stored.
type point func(*v1alpha1.VolumeSwap, write) bool

// place is the nth write of a step, from 1, leaving out repeats and those to the swap itself. With 0 it is any first write.
type place struct {
	step v1alpha1.Step
	nth  int
}

// last is the place where Stop has evicted db-0, or Switch has bound its new claim, and the next step is not stored yet.
const last = 99

func (p place) String() string {
	if p.nth == last {
		return fmt.Sprint(p.step, ",last")
	}
	return fmt.Sprint(p.step, ",", p.nth)
}

func (s *scene) at(p place) point {
	seen := map[write]bool{}
	return func(swap *v1alpha1.VolumeSwap, w write) bool {
		switch {
		case swap.Status.Step != p.step:
			return false
		case p == place{v1alpha1.StepStop, last}:
			pod := &corev1.Pod{}
			return s.Get("db-0", pod) == nil && pod.DeletionTimestamp != nil
		case p == place{v1alpha1.StepSwitch, last}:
			claim := &corev1.PersistentVolumeClaim{}
			return s.Get("data-db-0", claim) == nil && claim.Status.Phase == corev1.ClaimBound && claim.Spec.VolumeName == swap.Status.Claims[0].NewVolume.Name
		case w.resource != "volumeswaps":
			seen[w] = true
		}
		return len(seen) >= p.nth
	}
}

func claimIsDeleted(_ *v1alpha1.VolumeSwap, w write) bool {
	return w.method == "DELETE" && w.name == "data-db-0"
}

// claimIsCreatedAgain is the middle of Switch, where the member has no claim.
func claimIsCreatedAgain(swap *v1alpha1.VolumeSwap, w write) bool {
	return swap.Status.Step == v1alpha1.StepSwitch && w.method == "POST" && w.resource == "persistentvolumeclaims"
}

// rehearsal has the places of one move, for all tests.
var rehearsal struct {
	sync.Mutex
	places []place
}

// placesOfMove lists the writes that a real move made in these steps, so that a new write cannot be missed.
func placesOfMove(t *testing.T, steps ...v1alpha1.Step) []place {
	t.Helper()
	rehearsal.Lock()
	defer rehearsal.Unlock()
	if rehearsal.places == nil {
		s := shared.newScene(t, fakenode.Driver{Immediate: true}, 1).run()
		move, _ := s.newMove(0)
		var places []place
		seen, name := map[v1alpha1.Step][]write{}, move.Name
		s.intercept(func(w write) verdict {
			if stored := new(v1alpha1.VolumeSwap); w.resource != "volumeswaps" && s.Get(name, stored) == nil && !slices.Contains(seen[stored.Status.Step], w) {
				step := stored.Status.Step
				seen[step] = append(seen[step], w)
				places = append(places, place{step, len(seen[step])})
			}
			return pass
		})
		s.succeeds(move)
		s.thaw()
		rehearsal.places = places
	}
	for _, step := range steps {
		rig.OK(t, rig.Is("whether "+string(step)+" wrote", slices.Contains(rehearsal.places, place{step, 1}), true))
	}
	return slices.DeleteFunc(slices.Clone(rehearsal.places), func(p place) bool { return !slices.Contains(steps, p.step) })
}

// freeze creates swap, and refuses the controller's writes from a point on, until thaw.
func (s *scene) freeze(swap *v1alpha1.VolumeSwap, from point) {
	s.t.Helper()
	var frozen atomic.Bool
	name := swap.Name
	s.intercept(func(w write) verdict {
		stored := &v1alpha1.VolumeSwap{}
		if frozen.Load() || (s.Get(name, stored) == nil && from(stored, w)) {
			frozen.Store(true)
			return refuse
		}
		return pass
	})
	s.Create(swap)
	s.await(swap, "it to come to the gate", frozen.Load)
}

func (s *scene) thaw() { s.intercept(nil) }
