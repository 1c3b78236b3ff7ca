package swap

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// swapNamed takes a name such as a1, which is in namespace a.
func swapNamed(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: name[:1], Name: name}
}

func TestOnlySoManyMembersAreStoppedAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		most int
		// asks has the swaps in order. Each + stands for one more member.
		asks, want string
	}{
		"first come, first served":          {3, "a1 b1 c1 d1", "a1 b1 c1"},
		"a namespace leaves one place":      {3, "a1 a2 a3 b1", "a1 a2 b1"},
		"a bound of one":                    {1, "a1 b1", "a1"},
		"members count, not swaps":          {4, "a1+ b1+ c1", "a1+ b1+"},
		"a swap larger than the bound runs": {3, "a1+++++ b1 c1", "a1+++++ b1"},
		"a large swap is not overtaken":     {4, "a1+ b1++ c1", "a1+"},
		"nor within its namespace":          {4, "a1 a2++ a3 b1", "a1 b1"},
	} {
		turns := newTurns(c.most)
		var got []string
		for ask := range strings.FieldsSeq(c.asks) {
			if turns.take(swapNamed(ask), 1+strings.Count(ask, "+"), time.Now()) {
				got = append(got, ask)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %q may stop, want %q", name, got, c.want)
		}
	}
}

func TestTurnEndsWhenTheMemberIsUpOrStuck(t *testing.T) {
	now := time.Now()
	stopped := func(change func(*v1alpha1.SwapStatus)) *v1alpha1.SwapStatus {
		status := &v1alpha1.SwapStatus{
			Step: v1alpha1.StepCopy, Members: make([]v1alpha1.SwapMember, 1),
			Stopped: new(metav1.NewMicroTime(now)), Deadline: new(metav1.NewTime(now.Add(time.Hour))),
		}
		change(status)
		return status
	}
	type status = *v1alpha1.SwapStatus
	for name, c := range map[string]struct {
		first status
		ended bool
	}{
		"down":              {stopped(func(status) {}), false},
		"starting":          {stopped(func(s status) { s.Switched = s.Stopped }), false},
		"crash-looping":     {stopped(func(s status) { s.Switched = new(metav1.NewMicroTime(now.Add(-time.Minute))) }), true},
		"past its deadline": {stopped(func(s status) { s.Deadline = new(metav1.NewTime(now.Add(-time.Second))) }), true},
		"stopped nobody":    {stopped(func(s status) { s.Stopped = nil }), true},
		"done":              {stopped(func(s status) { s.Step = v1alpha1.StepDone }), true},
		"removed by force":  {nil, true},
	} {
		turns := newTurns(1)
		turns.take(swapNamed("a1"), 1, now)
		turns.take(swapNamed("b1"), 1, now)
		turns.follow(swapNamed("a1"), c.first)
		if due := turns.due(swapNamed("b1"), now); due != c.ended {
			t.Errorf("%s: the next swap is due: %v, want %v", name, due, c.ended)
		}
	}
}

func TestHangingNamespaceLeavesWorkersForOthers(t *testing.T) {
	all := lanes{namespaces: map[string]*lane{}}
	var leave func()
	for range upWorkersPerNamespace {
		_, leave = all.enter("hanging", false)
	}
	enters := func(namespace string, down bool) bool {
		own, _ := all.enter(namespace, down)
		return own != nil
	}
	if enters("hanging", false) || !enters("hanging", true) || !enters("other", false) {
		t.Error("only a further swap of the hanging namespace, with its members up, should wait")
	}
	leave()
	if !enters("hanging", false) {
		t.Error("a worker that was given back is not used again")
	}
}

func TestTurnsBeginApartAndNeverWaitLong(t *testing.T) {
	all, now := newTurns(2), time.Now()
	for n, want := range []time.Duration{0, spread / 2, spread, spread} {
		if got := all.stagger(now); got != want {
			t.Errorf("turn %d waits %s, want %s", n, got, want)
		}
	}
	if got := all.stagger(now.Add(2 * spread)); got != 0 {
		t.Errorf("a turn that comes alone waits %s", got)
	}
}
