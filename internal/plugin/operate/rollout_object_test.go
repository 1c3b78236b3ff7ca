//go:build api

package operate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func (s scene) awaitReason(rollout, reason string) {
	s.t.Helper()
	s.kubectl("wait", "--timeout=2m", "--for=jsonpath={.status.conditions[0].reason}="+reason, "volumerollout/"+rollout)
}

// draftAs returns a function that applies the rollout of a dry run under a name.
func (s scene) draftAs(args ...string) (apply func(name string, pairs ...string) error) {
	draft := s.ordinal(append(args, "--dry-run", "-o", "yaml")...).succeeds().stdout.String()
	_, rest, _ := strings.Cut(draft, "\n  name: ")
	drafted, _, _ := strings.Cut(rest, "\n")
	return func(name string, pairs ...string) error {
		_, err := s.cluster.KubectlWithInput(strings.NewReplacer(append(pairs, drafted, name)...).Replace(draft),
			"apply", "-f", "-", "--kubeconfig", s.kubeconfig)
		return err
	}
}

func wantRefusal(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("the error is %v, want %q", err, phrase)
	}
}

func TestRolloutThatIsAppliedByHand(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	apply, release := s.draftAs("move", "sts/db", "--class", s.AddClass("fast")), s.Hold(fakenode.Snapshotting)
	wantRefusal(t, apply("empty", "current: true", "empty: true"), "must be the members' current data")
	rig.OK(t, apply("first"))
	s.awaitSwapAt("db-0", v1alpha1.StepPrepare)
	wantRefusal(t, apply("first", "keepFor: 168h", "keepFor: 1h"), "only paused and cancelled can be changed")
	rig.OK(t, apply("second"))
	s.awaitReason("second", "Busy")
	// As if the controller had died between creating the swap and noting it.
	s.kubectl("patch", "volumerollout/first", "--subresource=status", "--type=merge", "-p",
		`{"status": {"members": [{"name": "db-0", "state": "Pending"}]}}`)
	release()
	s.awaitReason("first", "RolledOut")
	same(t, "the member's swap", s.rollouts()[0].Status.Members[0].Swap, s.onlySwap().Name)
	s.ordinal("undo", "rollout/first", "--yes").succeeds()
	rig.OK(t, apply("from-a-backup"))
	s.awaitReason("from-a-backup", "Mismatch")
	same(t, "the claim", s.shape("data-db-0"), s.Namespace+" 1Gi")
}

func TestRolloutNeedsTheRightsOfASwap(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	tenant := s.as("tenant", "get,list,create,patch", "volumerollouts,volumerollouts/status", "list",
		"statefulsets,persistentvolumeclaims,pods")
	const needs = "needs the verb create on volumeswaps"
	tenant.ordinal("resize", "sts/db", "--size=2Gi", "--yes").fails(needs)
	rig.OK(t, s.draftAs("resize", "sts/db", "--size=2Gi")("paused", "\nspec:\n", "\nspec:\n  paused: true\n"))
	s.awaitReason("paused", "Paused")
	tenant.ordinal("resume", "rollout/paused").fails(needs)
	_, err := s.cluster.Kubectl("--kubeconfig", tenant.kubeconfig, "-n", s.Namespace,
		"patch", "volumerollout", "paused", "--subresource=status", "--type=merge", "-p", `{"status": {"phase": "Running"}}`)
	wantRefusal(t, err, "a rollout's status is the controller's")

	operator := s.as("operator")
	for _, role := range []string{"ordinal-viewer", "ordinal-operator"} {
		s.kubectl("create", "rolebinding", role, "--clusterrole="+role, "--serviceaccount="+s.Namespace+":operator")
	}
	fakenode.Eventually(t, func() error {
		_, err := s.cluster.Kubectl("--kubeconfig", operator.kubeconfig, "-n", s.Namespace, "auth", "can-i", "patch", "volumerollouts")
		return err
	})
	operator.ordinal("undo", "sts/db", "--yes").succeeds("is cancelled")
	operator.ordinal("resize", "sts/db", "--size=2Gi", "--yes").succeeds("the controller will", "grown in place")
}

// This test is not parallel, since it takes the controller's right away.
func TestSwapsRunWhileTheControllerMayNotReadRollouts(t *testing.T) {
	s := newScene(t, 1, "data")
	role := s.kubectl("get", "clusterrole", v1alpha1.ControllerName, "-o", "jsonpath={.rules}")
	setRules := func(rules string) {
		s.kubectl("patch", "clusterrole", v1alpha1.ControllerName, "-p", `{"rules": `+rules+`}`)
	}
	s.restartController(func() { setRules(strings.ReplaceAll(role, "volumerollouts", "others")) })
	defer setRules(role)
	resizing := s.ordinal("resize", "sts/db", "--size=2Gi", "--yes").shows("Waiting for the controller")
	s.ordinal("move", "db-0", "--size=2Gi", "--yes").succeeds()
	setRules(role)
	resizing.succeeds("db-0: skipped")
}

func TestFinishedSwapsAndRolloutsAreDeleted(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	old := s.pvs(2)
	fromGit := s.draftAs("resize", "sts/db", "--size=2Gi")
	s.ordinal("move", "sts/db", "--class", s.AddClass("fast"), "--yes").succeeds()
	rollout := s.rollouts()[0]
	swapOf := map[string]string{}
	for _, m := range rollout.Status.Members {
		swapOf[m.Name] = "volumeswap/" + m.Swap
	}
	rig.OK(t, fromGit("stale"))
	s.awaitReason("stale", "Mismatch")
	rig.OK(t, s.draftAs("resize", "sts/db", "--size=2Gi")("would-run-again", "\nspec:\n", "\nspec:\n  cancelled: true\n"))
	s.awaitReason("would-run-again", "Cancelled")
	rig.OK(t, s.draftAs("resize", "sts/db", "--size=2Gi")("would-shrink"))
	s.awaitReason("would-shrink", "RolledOut")

	endedAgo := func(age time.Duration, objects ...string) {
		for _, object := range objects {
			ended := fmt.Sprintf(`{"status": {"ended": %q}}`, time.Now().Add(-age).UTC().Format(time.RFC3339))
			s.kubectl("patch", object, "--subresource=status", "--type=merge", "-p", ended)
		}
	}
	expire := func(name string) {
		pv := &corev1.PersistentVolume{}
		pv.Name = name
		rig.OK(t, s.API.Delete(t.Context(), pv))
		fakenode.Eventually(t, func() error {
			err := s.Get(name, pv)
			return rig.Is("whether PV "+name+" is gone", err != nil && client.IgnoreNotFound(err) == nil, true)
		})
	}
	awaitGone := func(object string) { s.kubectl("wait", "--for=delete", "--timeout=2m", object) }
	expire(old[0])
	endedAgo(23*time.Hour, swapOf["db-0"])
	endedAgo(25*time.Hour, swapOf["db-1"], "volumerollout/"+rollout.Name, "volumerollout/stale")
	endedAgo(25*time.Hour, "volumerollout/would-run-again", "volumerollout/would-shrink")
	same(t, "the swaps that stay", len(s.swaps()), 2)

	endedAgo(25*time.Hour, swapOf["db-0"])
	awaitGone(swapOf["db-0"])
	same(t, "the swap that could be undone", "volumeswap/"+s.onlySwap().Name, swapOf["db-1"])
	same(t, "the rollouts that stay, since the first could be undone", len(s.rollouts()), 4)
	expire(old[1])
	endedAgo(26*time.Hour, swapOf["db-1"])
	awaitGone(swapOf["db-1"])
	endedAgo(26*time.Hour, "volumerollout/would-run-again", "volumerollout/would-shrink",
		"volumerollout/stale", "volumerollout/"+rollout.Name)
	awaitGone("volumerollout/stale")
	awaitGone("volumerollout/" + rollout.Name)
	same(t, "the rollouts that Git would run again", len(s.rollouts()), 2)
}

func TestPausedUndoKeepsTheVolumesThatItGoesBackTo(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	_, old := s.Bound("data-db-0")
	s.ordinal("move", "sts/db", "--class", s.AddClass("fast"), "--yes").succeeds()
	rig.OK(t, s.draftAs("undo", "sts/db")("back", "\nspec:\n", "\nspec:\n  paused: true\n"))
	s.Change(old, func() {
		note := rig.Must(retention.Read(old))(t)
		note.Until = new(metav1.Now())
		note.Write(old)
	})
	fakenode.Eventually(t, func() error {
		rig.OK(t, s.Get(old.Name, old))
		return rig.Is("whether the rollout holds the PV up",
			strings.Contains(old.Annotations[v1alpha1.KeepAnnotation], "/back is about to use it"), true)
	})
	s.ordinal("resume", "rollout/back").succeeds()
	s.awaitReason("back", "RolledOut")
	same(t, "the PV", s.pv("data-db-0"), old.Name)
}
