//go:build e2e && full

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// lingeringWriter writes a last line when it is told to stop, and ends only once the test lets it.
const lingeringWriter = `trap 'until [ -e /data/may-end ]; do sleep 0.1; done; echo "$HOSTNAME $POD_UID last" >>/data/log; exit' TERM
while :; do n=$(( n + 1 )); echo "$HOSTNAME $POD_UID $n" >>/data/log || exit; sleep 0.5 & wait; done`

// heldCopy is a move by copy from n2 to n3 that the test holds at one step.
type heldCopy struct {
	*scene
	first *corev1.Pod
	old   volume
	move  func() (string, error)
	// frozen is the receiver's process while the test has it stopped.
	frozen *os.Process
	// letGo lets a move go on from Switch or Start.
	letGo func()
}

var (
	stepsWithMovers = []v1alpha1.Step{v1alpha1.StepPrepare, v1alpha1.StepStop, v1alpha1.StepCopy}
	heldSteps       = append(slices.Clone(stepsWithMovers), v1alpha1.StepSwitch, v1alpha1.StepStart)
)

func holdCopyAt(t *testing.T, step v1alpha1.Step) *heldCopy {
	s := newSwapScene(t, wrapped)
	set := setOn("n2", wrapped.name())
	set.Spec.Template.Spec.Containers[0].Command[2] = lingeringWriter
	set.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(600))
	if step == v1alpha1.StepStart {
		ready := &corev1.ExecAction{Command: []string{"sh", "-c", "[ ! -e /data/unready ]"}}
		set.Spec.Template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: ready}, PeriodSeconds: 1}
	}
	s.create(set)
	_, old := s.awaitWriting("db-0", "data-db-0")
	h := &heldCopy{scene: s, first: s.pod("db-0"), old: old, letGo: func() {}}
	args := []string{"move", "db-0", "--namespace", s.namespace, "--yes", "--timeout=10m", "--zone", zoneB, "--method", "copy"}
	if step == v1alpha1.StepPrepare {
		s.kubectl("exec", "db-0", "--", "dd", "if=/dev/urandom", "of=/data/large", "bs=1M", "count=6")
		args = append(args, "--bandwidth-limit=512Ki")
	}
	h.move = sync.OnceValues(func() (string, error) {
		out, report, err := ordinal("", args...)
		return out + report, err
	})
	go h.move() //nolint:errcheck // a later call returns the same
	if step == v1alpha1.StepPrepare {
		h.awaitSwap("copies", func(status v1alpha1.SwapStatus) bool {
			return len(status.Members) > 0 && status.Members[0].Copy.Progress.Pass > 0
		})
		h.freezeReceiver()
		return h
	}
	h.awaitSwap("stops db-0", func(status v1alpha1.SwapStatus) bool { return status.Stopped != nil })
	switch step {
	case v1alpha1.StepStop:
		return h
	case v1alpha1.StepCopy:
		h.freezeReceiver()
	case v1alpha1.StepSwitch: // it waits for another's finalizer to leave the claim
		h.patchClaim(`[{"op": "add", "path": "/metadata/finalizers/0", "value": "test.example/hold"}]`)
		h.letGo = func() { h.patchClaim(`[{"op": "remove", "path": "/metadata/finalizers/0"}]`) }
	case v1alpha1.StepStart: // the file is copied, and keeps the next pod from becoming Ready
		unready := func(v volume) string { return h.stored("volumes", v.id, "data", "unready") }
		must(t, os.WriteFile(unready(old), nil, 0o644))
		h.letGo = func() { must(t, os.Remove(unready(h.awaitVolume("data-db-0")))) }
	}
	h.letMemberEnd()
	h.awaitSwap("reaches "+string(step), func(status v1alpha1.SwapStatus) bool { return status.Step == step })
	return h
}

func (h *heldCopy) patchClaim(patch string) {
	h.kubectl("patch", "pvc", "data-db-0", "--type=json", "--patch", patch)
}

func (h *heldCopy) freezeReceiver() {
	var err error
	h.frozen, err = os.FindProcess(h.pid("ordinal-mover", h.mover("receive").UID))
	must(h.t, err)
	must(h.t, h.frozen.Signal(syscall.SIGSTOP))
}

func (s *scene) awaitSwap(what string, pass func(v1alpha1.SwapStatus) bool) {
	s.t.Helper()
	eventually(s.t, "the swap "+what, func() error {
		var swaps v1alpha1.VolumeSwapList
		must(s.t, s.api.List(s.t.Context(), &swaps))
		if len(swaps.Items) != 1 || !pass(swaps.Items[0].Status) {
			return fmt.Errorf("the swaps are %+v", swaps.Items)
		}
		return nil
	})
}

func (s *scene) mover(role string) corev1.Pod {
	s.t.Helper()
	movers := s.movers()
	i := slices.IndexFunc(movers, func(pod corev1.Pod) bool { return strings.HasSuffix(pod.Name, "-"+role) })
	if i < 0 {
		s.t.Fatalf("none of the %d movers has the role %s", len(movers), role)
	}
	return movers[i]
}

// letMemberEnd works on the storage, so that it needs no node.
func (h *heldCopy) letMemberEnd() {
	must(h.t, os.WriteFile(h.stored("volumes", h.old.id, "data", "may-end"), nil, 0o644))
}

// wantEnd lets the move go on. It must finish or be put back, with every write of the first pod.
func (h *heldCopy) wantEnd() {
	h.letMemberEnd()
	h.letGo()
	must(h.t, os.RemoveAll(h.stored("volumes", h.old.id, "data", "large")))
	if h.frozen != nil {
		_ = h.frozen.Signal(syscall.SIGCONT) // it may have been killed
	}
	said, err := h.move()
	h.t.Log(said)
	if swap := h.onlySwap(); swap.Status.Step != v1alpha1.StepDone {
		h.t.Fatalf("the swap is at %s: %s", swap.Status.Step, swap.Outcome().Message)
	}
	_, lines := h.logAt("/data/log").await()
	now := h.awaitVolume("data-db-0")
	if (err == nil) == (now == h.old) {
		h.t.Errorf("the move's error is %v, and the member is on %+v after %+v", err, now, h.old)
	}
	if got, want := linesOf(h.first, lines), linesOf(h.first, h.storedLines("volumes", h.old.id, "data", "log")); now != h.old && !slices.Equal(got, want) {
		h.t.Errorf("of the first pod's writes, the copy has %q and the original %q", got, want)
	}
	h.wantNothingLeft()
	must(h.t, os.WriteFile(h.stored("volumes", now.id, "data", "may-end"), nil, 0o644))
}

func TestCopyEndsWellWhenAMoverIsKilled(t *testing.T) {
	withTools(t, toolsImage)
	cases := map[string]func(*testing.T){}
	for _, step := range stepsWithMovers {
		for _, role := range []string{"send", "receive"} {
			cases[string(step)+"/"+role] = func(t *testing.T) {
				h := holdCopyAt(t, step)
				must(t, syscall.Kill(h.pid("ordinal-mover", h.mover(role).UID), syscall.SIGKILL))
				if step == v1alpha1.StepPrepare {
					h.awaitSwap("replaces its movers", func(status v1alpha1.SwapStatus) bool { return status.Members[0].Copy.Restarts > 0 })
				}
				h.wantEnd()
				if _, err := h.move(); step == v1alpha1.StepPrepare && err != nil {
					t.Errorf("a mover that is lost while the member runs has ended the move: %v", err)
				}
			}
		}
	}
	runCases(t, cases)
}

// atEachStep holds a move at each step, and takes them all through one fault.
func atEachStep(t *testing.T, fault ...func()) {
	withTools(t, toolsImage)
	stories := map[string]story{}
	for _, step := range heldSteps {
		stories[string(step)] = func(t *testing.T, next func()) {
			h := holdCopyAt(t, step)
			for range fault {
				next()
			}
			h.wantEnd()
		}
	}
	share(t, stories, fault...)
}

func TestCopyEndsWellWhenTheControllerIsKilled(t *testing.T) {
	atEachStep(t, func() {
		kubectl(t, "delete", "pods", "--namespace", productNamespace, "--all", "--grace-period=0", "--force")
		kubectl(t, "rollout", "status", "--namespace", productNamespace, "--timeout", patience.String(), "deployment/ordinal-controller")
	})
}

func TestCopyEndsWellWhenANodeLosesPower(t *testing.T) {
	for _, node := range []string{"n2", "n3"} {
		t.Run(node, func(t *testing.T) {
			t.Cleanup(func() {
				lab(t, "boot", node)
				awaitSchedulable(t, node)
			})
			atEachStep(t, func() {
				lab(t, "crash", node)
				awaitUnreachable(t, node)
			}, func() {
				lab(t, "boot", node)
				awaitSchedulable(t, node)
			})
		})
	}
}
