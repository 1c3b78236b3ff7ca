//go:build api

package operate_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestGuideChangeClass(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3, "data")
	s.protect("db")
	fast, original, stops := s.AddClass("fast"), s.pvs(3), s.watchStops()
	old, moved := s.Namespace+" 1Gi", fast+" 1Gi"
	next := s.guide("change-class", "gp3", fast)
	next().succeeds("db-2: new volumes by snapshot (data-db-2: 1Gi of StorageClass "+fast, "This is a dry run")
	same(t, "the rollouts of a dry run", len(s.rollouts()), 0)

	release := s.Hold(fakenode.Snapshotting)
	moving := next("--yes").shows("[1/3] db-1: getting new volumes")
	s.ordinal("resize", "sts/db", "--size=2Gi", "--yes").fails("nothing was changed", "has not ended, and is changing sts/db")
	next().succeeds("Running", "0/3")
	next().succeeds("is paused")
	release()
	s.awaitRollout("Paused 1/3")
	same(t, "the claims in the pause", s.shapes(3), []string{old, moved, old})
	next().succeeds("goes on")
	moving.succeeds("[1/3] db-1: done. Downtime: ", "Stopping db-2", "[3/3] db-0: done", "members changed: 3",
		"volumeClaimTemplates[data]: spec.storageClassName: "+fast)
	same(t, "the claims", s.shapes(3), []string{moved, moved, moved})
	same(t, "the stops", stops(), []string{"db-1", "db-2", "db-0"})
	s.wantAllWrites("data-db-0", "data-db-1", "data-db-2")

	pods := s.podUIDs(3)
	next("--yes").succeeds("db-0, db-1, db-2: as asked already", "has its new template", "!Created rollout")
	same(t, "the pods after the template's update", s.podUIDs(3), pods)
	s.kubectl("wait", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout=2m", "poddisruptionbudget/db")
	next("--yes").succeeds("loses what it has written since", "db-1: goes back to PV "+original[1])
	same(t, "the PVs after the undo", s.pvs(3), original)
}

func TestFailedMemberHaltsTheRollout(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3, "data")
	fast, before, pod, stops := s.AddClass("fast"), s.pvs(3), s.podUIDs(1), s.watchStops()
	release := s.Hold(fakenode.Snapshotting)
	moving := s.ordinal("move", "sts/db", "--class", fast, "--yes").shows("[1/3] db-2: getting new volumes")
	claim, _ := s.Bound("data-db-1")
	s.Change(claim, func() { claim.Finalizers = append(claim.Finalizers, "example.com/backup") })
	release()
	moving.fails("[1/3] db-2: done", "[2/3] db-1: failed",
		`failed (Claim): halted at db-1: claim data-db-1 has the finalizer "example.com/backup"`)
	s.awaitRollout("Done 1/3")
	same(t, "the PVs of the others", s.pvs(2), before[:2])
	same(t, "the pod of db-0", s.podUIDs(1), pod)
	s.ordinal("resume", "sts/db").fails("has ended (Claim)")

	s.Change(claim, func() { claim.Finalizers = claim.Finalizers[:len(claim.Finalizers)-1] })
	again := s.ordinal("move", "sts/db", "--class", fast, "--yes").succeeds("db-2: as asked already", "members changed: 2")
	same(t, "the stops", stops(), []string{"db-2", "db-1", "db-0"})
	s.ordinal("move", "sts/db", "--class", fast, "--yes").succeeds("Nothing to do")
	s.paste(again, "--yes").succeeds()
	same(t, "the PVs after the undo", s.pvs(2), before[:2])
}

func TestMemberIsNotStoppedOnceAnotherHasFailedDuringItsPrepare(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3, "data")
	pod, release := s.AwaitReady("db-1").UID, s.Hold(fakenode.Snapshotting)
	moving := s.ordinal("move", "db-0", "db-1", "--class", s.AddClass("fast"), "--deadline=5s", "--yes").shows("db-1: getting new volumes")
	s.Corrupt("data-db-2")
	s.kubectl("wait", "--for=condition=Ready=false", "pod/db-2")
	release()
	moving.fails("halted at db-1", "before db-1 is stopped: db-2 is not Ready")
	same(t, "the pod of db-1", s.AwaitReady("db-1").UID, pod)
}

func TestUndoThatHaltsIsNotReversedByItsRepeat(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	original := s.pvs(2)
	s.ordinal("move", "sts/db", "--class", s.AddClass("fast"), "--yes").succeeds()
	moved, release := s.rollouts()[0].Name, s.Hold(fakenode.Stopping)
	undoing := s.ordinal("undo", "sts/db", "--yes").shows("Stopping db-1")
	claim, _ := s.Bound("data-db-0")
	s.Change(claim, func() { claim.Finalizers = append(claim.Finalizers, "example.com/backup") })
	release()
	undoing.fails("halted at db-0", "Undo rollout/"+moved+" again")
	s.Change(claim, func() { claim.Finalizers = claim.Finalizers[:len(claim.Finalizers)-1] })
	s.ordinal("undo", "sts/db", "--yes").fails("is an undo that has not finished", "rollout/"+moved)
	s.ordinal("undo", "rollout/"+moved, "--yes").succeeds()
	same(t, "the PVs", s.pvs(2), original)
}

func TestPlansCautionAboutWhatMayNotBeMeant(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3, "data")
	s.kubectl("scale", "statefulset/db", "--replicas=2")
	s.kubectl("wait", "--for=delete", "--timeout=2m", "pod/db-2")
	fast, release := s.AddClass("fast"), s.Hold(fakenode.Stopping)
	moving := s.ordinal("move", "sts/db", "--class", fast, "--yes").shows("Stopping db-1")
	s.ordinal("pause", "sts/db").succeeds()
	release()
	moving.shows("db-1: done")
	first := "rollout/" + s.rollouts()[0].Name
	s.ordinal("move", "db-0", "--dry-run").succeeds(first + " has not ended")
	s.ordinal("cancel", "sts/db").succeeds()
	moving.fails("unless you name those members: db-2")

	s.ordinal("move", "sts/db", "--class", fast, "--yes").succeeds()
	s.ordinal("undo", "sts/db", "--yes").succeeds("an earlier run changed db-1", "undo "+first+" next")
	s.ordinal("undo", "sts/db", "--dry-run").succeeds("goes forward again")
	s.ordinal("move", "db-0", "--empty", "--size=1G", "--dry-run").succeeds("this shrinks data-db-0 from 1Gi to 1G", "!has not ended")
}

func TestMemberThatDoesNotComeBackHaltsTheRollout(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	before, stops := s.pvs(2), s.watchStops()
	start := s.Hold(fakenode.Starting)
	s.ordinal("move", "db-0", "db-1", "--class", s.AddClass("fast"), "--deadline=20s", "--yes").
		fails("failed (NotReady): halted at db-1", "has not become Ready")
	same(t, "the stops", stops(), []string{"db-1"})
	undoing := s.ordinal("undo", "sts/db", "--yes").shows("Starting db-1")
	start()
	undoing.succeeds("!db-0")
	same(t, "the PVs", s.pvs(2), before)
}

func TestCancelPutsTheMemberBack(t *testing.T) {
	t.Parallel()
	for _, verb := range [][]string{{"cancel", "sts/db"}, {"undo", "sts/db", "--yes"}} {
		t.Run(verb[0], func(t *testing.T) {
			t.Parallel()
			s := newScene(t, 2, "data")
			before, release := s.pvs(2), s.Hold(fakenode.Stopping)
			started := s.ordinal("move", "sts/db", "--class", s.AddClass("fast"), "--yes", "--timeout=1s").fails("the controller goes on")
			s.paste(started, "").succeeds("db-move-")
			s.awaitSwapAt("db-1", v1alpha1.StepStop)
			s.pasteAfter(started, "To pause it", "").succeeds("is paused")
			cancelling := s.ordinal(verb...).shows("is cancelled")
			fakenode.Eventually(t, func() error {
				goesOn := func(sw v1alpha1.VolumeSwap) bool { return sw.DeletionTimestamp == nil }
				return rig.Is("whether the swap goes on", slices.ContainsFunc(s.swaps(), goesOn), false)
			})
			release()
			cancelling.succeeds()
			r := s.awaitRollout("Done 0/2")
			same(t, "the reason", r.Outcome().Reason, "Cancelled")
			s.podUIDs(2)
			same(t, "the PVs", s.pvs(2), before)
			s.ordinal("undo", "rollout/"+r.Name, "--yes").fails("nothing to undo")
		})
	}
}

func TestStrandedMemberGoesBeforeThoseThatItBlocks(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3, "data")
	zone := s.Volume("data-db-0").Zone
	s.Cordon(s.Node(zone))
	s.kubectl("scale", "statefulset/db", "--replicas=0")
	s.kubectl("wait", "--for=delete", "--timeout=2m", "pod/db-0")
	s.kubectl("scale", "statefulset/db", "--replicas=3")
	fakenode.Eventually(t, func() error {
		why := s.kubectl("get", "pods", "-o", "jsonpath={.items[*].status.conditions[*].message}")
		return rig.Is("whether db-0 is stranded, with "+why, strings.Contains(why, "PersistentVolume's node affinity"), true)
	})
	s.ordinal("move", "sts/db", "--yes").succeeds("Order: db-0 (stranded)", "[1/3] db-0: done")
	s.podUIDs(3)
	for _, claim := range []string{"data-db-0", "data-db-1", "data-db-2"} {
		same(t, "whether "+claim+" is still in zone "+zone, s.Volume(claim).Zone == zone, false)
	}
}

func TestRolloutRefusesBadInput(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	for phrase, args := range map[string]string{
		`StorageClass "nope" does not exist`:   "move sts/db --class nope",
		"must name each of db-0, db-1 once":    "move sts/db --zone a --order 1,1",
		"for one member at a time":             "move sts/db --empty",
		"are for a whole set":                  "move db-0 --class x --update-template",
		"needs --class or --size":              "move sts/db --zone a --update-template",
		`zone "z" has no node`:                 "move sts/db --zone z",
		"give the new size":                    "resize sts/db",
		"is not a number of bytes":             "resize sts/db --size 5",
		`has no template "wal"`:                "resize sts/db --size wal=5Gi",
		"With the tools image":                 "resize sts/db --size 512Mi",
		"leave out --wait=false":               "resize sts/db --size 2Gi --update-template --wait=false",
		"the cluster has no zone z; it has: a": "evacuate --zone z",
		"the cluster has no node z":            "evacuate --node z",
		"--parallel must be at least 1":        "evacuate --zone a --parallel 0",
	} {
		s.ordinal(append(strings.Fields(args), "--yes")...).fails(phrase)
	}
	s.ordinal("resize", "sts/db", "--size=2Gi").fails("add --yes")
	s.ordinal("pause", "sts/db").fails("there is no rollout")

	var set appsv1.StatefulSet
	set.Name = "db"
	s.Change(&set, func() {
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		set.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "NEW"}}
	})
	s.kubectl("wait", "--for=jsonpath={.status.observedGeneration}=2", "statefulset/db")
	s.ordinal("resize", "sts/db", "--size=2Gi", "--yes").fails("nothing was changed", "in the middle of an update")
	s.Change(&set, func() { set.Spec.Template.Spec.Containers[0].Env = nil })
	s.Corrupt("data-db-1")
	s.kubectl("wait", "--for=condition=Ready=false", "pod/db-1")
	s.kubectl("wait", "--for=jsonpath={.status.observedGeneration}=3", "statefulset/db")
	s.ordinal("resize", "sts/db", "--size=2Gi", "--yes").fails("nothing was changed", "db-1 is not Ready")
	same(t, "the rollouts", len(s.rollouts()), 0)
	same(t, "the claims", s.shapes(2), slices.Repeat([]string{s.Namespace + " 1Gi"}, 2))
	s.ordinal("resize", "db-1", "--size=2Gi", "--yes", "--force").succeeds("grown in place")
}
