//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestBareDriverLetsTwoNodesWriteToOneClaim(t *testing.T) {
	t.Parallel()
	s := newScene(t, bare)
	_, v := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitWritingInTurn(v)
}

func TestSecondNodeWaitsUntilTheHolderLetsGo(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	first, v := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitRefusal("second", "n1")
	s.wantTurns(v, first)

	s.delete("pod/first")
	second, _ := s.awaitWriting("second", "data")
	s.wantTurns(v, first, second)
}

func TestPodsOnOneNodeShareAClaim(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	_, v := s.startFirstWriter()
	s.create(newWriter("second", "n1", "data"))
	s.awaitWritingInTurn(v)

	// The node's hold lasts as long as any of its pods.
	s.delete("pod/first")
	s.create(newWriter("third", "n2", "data"))
	s.awaitRefusal("third", "n1")
}

// startFirstWriter has the pod "first" on n1 write to the new claim "data".
func (s *scene) startFirstWriter() (writer, volume) {
	s.t.Helper()
	s.create(newClaim("data", s.driver.name()), newWriter("first", "n1", "data"))
	return s.awaitWriting("first", "data")
}

// awaitWritingInTurn waits until two pods have each written after the other.
func (s *scene) awaitWritingInTurn(v volume) {
	s.t.Helper()
	count := len(s.turns(v)) + 4
	eventually(s.t, "two pods write in turn", func() error {
		if turns := s.turns(v); len(turns) < count {
			return fmt.Errorf("the writers are %v", turns)
		}
		return nil
	})
}

// awaitRefusal waits until `kubectl describe pod` shows a refusal that names the holder.
func (s *scene) awaitRefusal(pod, holder string) {
	s.t.Helper()
	s.awaitWarning(pod, "FailedPrecondition", 1)
	described := s.kubectl("describe", "pod", pod)
	if !regexp.MustCompile(`FailedPrecondition.*\b` + regexp.QuoteMeta(holder) + `\b`).MatchString(described) {
		s.t.Errorf("the refusal does not name %s:\n%s", holder, described)
	}
	if phase := s.pod(pod).Status.Phase; phase != corev1.PodPending {
		s.t.Errorf("refused pod %s is %s, want Pending", pod, phase)
	}
}
