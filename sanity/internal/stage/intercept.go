package stage

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Relay gets the controller's writes in a scene, one at a time. It may send one to the API server, which tells whether it
// was stored, and only then let the controller have the answer. It must not end the test, nor wait, since all scenes share the controller's workers.
type Relay func(w Write, send func() (stored bool)) (answer bool)

// Verdict is what the gate does with a write.
type Verdict int

const (
	// Pass is as if there were no gate.
	Pass Verdict = iota
	// Refuse is as if the controller had died before the write.
	Refuse
	// LoseReply is as if it had died right after it.
	LoseReply
)

// RelayWith replaces the scene's relay.
func (s *Scene) RelayWith(relay Relay) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.relay = relay
}

// Intercept is RelayWith for a rule that decides before the write is sent.
func (s *Scene) Intercept(rule func(Write) Verdict) {
	s.RelayWith(func(w Write, send func() bool) bool {
		verdict := rule(w)
		if verdict != Refuse {
			send()
		}
		return verdict == Pass
	})
}

// Thaw lets all writes pass.
func (s *Scene) Thaw() { s.RelayWith(nil) }

func (s *Scene) judge(w Write, send func() bool) (answer bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	logged := func() bool {
		s.writes = append(s.writes, w)
		return send()
	}
	if s.relay == nil {
		logged()
		return true
	}
	return s.relay(w, logged)
}

// Written lists the controller's writes in this scene that reached the API server.
func (s *Scene) Written() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// Point picks the write at which a swap is frozen. It sees the swap as it is stored.
type Point func(*v1alpha1.VolumeSwap, Write) bool

// Freeze creates swap, and refuses the controller's writes from a point on, until Thaw.
func (s *Scene) Freeze(swap *v1alpha1.VolumeSwap, from Point) {
	s.t.Helper()
	var frozen atomic.Bool
	name := swap.Name
	s.Intercept(func(w Write) Verdict {
		stored := &v1alpha1.VolumeSwap{}
		if frozen.Load() || (s.Get(name, stored) == nil && from(stored, w)) {
			frozen.Store(true)
			return Refuse
		}
		return Pass
	})
	s.Create(swap)
	s.Await(swap, "it to come to the gate", frozen.Load)
}

// CancelFrozen deletes a frozen swap, and returns once the controller has noticed. It leaves the swap frozen.
// A step that began before the deletion would otherwise make its next write once thawed.
func (s *Scene) CancelFrozen(swap *v1alpha1.VolumeSwap) {
	s.t.Helper()
	var noticed atomic.Bool
	s.Intercept(func(w Write) Verdict {
		if w.Resource == "volumeswaps" && bytes.Contains(w.Body, []byte(`"deletionTimestamp"`)) {
			noticed.Store(true)
		}
		return Refuse
	})
	s.Delete(swap)
	s.Await(swap, "the controller to notice that it is cancelled", noticed.Load)
}
