//go:build api && full

package swap

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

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

func (s *scene) at(p place) stage.Point {
	seen := map[string]bool{}
	return func(swap *v1alpha1.VolumeSwap, w stage.Write) bool {
		switch {
		case swap.Status.Step != p.step:
			return false
		case p == place{v1alpha1.StepStop, last}:
			pod := &corev1.Pod{}
			return s.Get("db-0", pod) == nil && pod.DeletionTimestamp != nil
		case p == place{v1alpha1.StepSwitch, last}:
			claim := &corev1.PersistentVolumeClaim{}
			return s.Get("data-db-0", claim) == nil && claim.Status.Phase == corev1.ClaimBound && claim.Spec.VolumeName == swap.Status.Claims[0].NewVolume.Name
		case w.Resource != "volumeswaps":
			seen[w.String()] = true
		}
		return len(seen) >= p.nth
	}
}

func claimIsDeleted(_ *v1alpha1.VolumeSwap, w stage.Write) bool {
	return w.Method == http.MethodDelete && w.Name == "data-db-0"
}

// claimIsCreatedAgain is the middle of Switch, where the member has no claim.
func claimIsCreatedAgain(swap *v1alpha1.VolumeSwap, w stage.Write) bool {
	return swap.Status.Step == v1alpha1.StepSwitch && w.Method == http.MethodPost && w.Resource == "persistentvolumeclaims"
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
		move, _ := s.NewMove(0)
		var places []place
		seen, name := map[v1alpha1.Step][]string{}, move.Name
		s.Intercept(func(w stage.Write) stage.Verdict {
			if stored := new(v1alpha1.VolumeSwap); w.Resource != "volumeswaps" && s.Get(name, stored) == nil && !slices.Contains(seen[stored.Status.Step], w.String()) {
				step := stored.Status.Step
				seen[step] = append(seen[step], w.String())
				places = append(places, place{step, len(seen[step])})
			}
			return stage.Pass
		})
		s.Succeeds(move)
		s.Thaw()
		rehearsal.places = places
	}
	for _, step := range steps {
		rig.OK(t, rig.Is("whether "+string(step)+" wrote", slices.Contains(rehearsal.places, place{step, 1}), true))
	}
	return slices.DeleteFunc(slices.Clone(rehearsal.places), func(p place) bool { return !slices.Contains(steps, p.step) })
}
