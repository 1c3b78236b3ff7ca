//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (s *scene) warnings() []corev1.Event {
	s.t.Helper()
	var events corev1.EventList
	must(s.t, s.api.List(s.t.Context(), &events, client.MatchingFields{"type": corev1.EventTypeWarning}))
	return events.Items
}

// awaitWarning waits until the named object has had a warning Event that contains text, this many times.
func (s *scene) awaitWarning(object, text string, times int32) {
	s.t.Helper()
	s.awaitEvent(object, fmt.Sprintf("about %q", text), func(event corev1.Event) bool {
		return strings.Contains(event.Message, text) && max(event.Count, 1) >= times
	})
}

// awaitReason waits until the named object has a warning Event with this reason, which says all of texts.
func (s *scene) awaitReason(object, reason string, texts ...string) {
	s.t.Helper()
	s.awaitEvent(object, fmt.Sprintf("%s about %q", reason, texts), func(event corev1.Event) bool {
		return event.Reason == reason && containsAll(event.Message, texts)
	})
}

func (s *scene) awaitEvent(object, what string, wanted func(corev1.Event) bool) {
	s.t.Helper()
	eventually(s.t, object+" has a warning "+what, func() error {
		var others []string
		for _, event := range s.warnings() {
			if event.InvolvedObject.Name != object {
				continue
			}
			if wanted(event) {
				return nil
			}
			others = append(others, event.Reason+": "+event.Message)
		}
		return fmt.Errorf("its warnings are %q", others)
	})
}

// wantNoRefusal fails if the guard has refused, or warned of, anything in the namespace.
func (s *scene) wantNoRefusal() {
	s.t.Helper()
	for _, event := range s.warnings() {
		if strings.Contains(event.Message, "is held by") || strings.Contains(event.Message, "is attached to the node") {
			s.t.Errorf("%s has the warning %s: %s", event.InvolvedObject.Name, event.Reason, event.Message)
		}
	}
}
