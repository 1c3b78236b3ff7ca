//go:build api

package operate_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// startedFrom wants claim's volume to hold the snapshot's writes, and after them only those of the member's present pod.
func (s scene) startedFrom(member, claim string, snapshot fakenode.Disk) {
	s.t.Helper()
	pod := s.AwaitReady(member)
	earlier := slices.DeleteFunc(slices.Clone(s.Volume(claim).Writes), func(w fakenode.Write) bool { return w.Pod == pod.UID })
	if !slices.Equal(earlier, snapshot.Writes) {
		s.t.Errorf("%s started from %v, want %v", claim, earlier, snapshot.Writes)
	}
}

func TestRestoreSaysWhatItDoesAndTheWayBackWorks(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	other, old := s.AwaitReady("db-0").UID, s.pv("data-db-1")
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	s.Corrupt("data-db-1")
	c := s.ordinal("restore", "db-1", "--from", "safe", "--yes").succeeds(
		"Stops: db-1 (evicted), and no other pod", "Gets:  data-db-1: the data of ", "from VolumeSnapshot data-db-1-safe; 1Gi of StorageClass "+s.Namespace,
		"Keeps: data-db-1: its present volume, PV "+old+", with all its data, for 7d", "quorum", "db-1 Ready again. Downtime: ", "!could not check")
	steps := sift.Map(regexp.MustCompile(`(?m)^(\w.*)\.\.\.(?: \d.*s|\n(?:  .*\n)*  took .*)$`).FindAllStringSubmatch(c.stdout.String(), -1), func(match []string) string { return match[1] })
	same(t, "steps, each with its time", steps, []string{"Checking", "Preparing the volumes", "Stopping db-1", "Switching the volumes", "Starting db-1"})
	same(t, "damage after the restore", s.Volume("data-db-1").Corrupt, false)
	same(t, "the other pod", s.AwaitReady("db-0").UID, other)

	s.paste(c, "--yes --wait=false").succeeds("Undo swap/db-1-restore-")
	rig.Eventually(t, func() error { return rig.Is("PV", s.pv("data-db-1"), old) })
}

func TestLatestIsSettledBeforeTheSwapAndGoesToTheZoneGiven(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.ordinal("restore", "db-0", "--from", "latest", "--yes").fails("db-0 has no snapshot")
	s.TakeSnapshot("first", "data-db-0", nil)
	newest, zone := s.TakeSnapshot("second", "data-db-0", nil), s.otherZone("data-db-0")
	s.ordinal("restore", "db-0", "--from", "latest", "--zone", zone, "--yes").succeeds(", in zone "+zone, "!quorum")
	same(t, "source", s.onlySwap().Spec.From, v1alpha1.SwapSource{VolumeSnapshots: map[string]string{"data-db-0": "second"}})
	same(t, "zone", s.Volume("data-db-0").Zone, zone)
	s.startedFrom("db-0", "data-db-0", newest)
}

func TestEachTemplateGetsItsOwnSnapshotOrVolume(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data", "wal")
	old := []string{s.pv("data-db-0"), s.pv("wal-db-0")}
	data, wal := s.TakeSnapshot("d", "data-db-0", nil), s.TakeSnapshot("w", "wal-db-0", nil)
	restore := func(flags ...string) *call {
		return s.ordinal(append([]string{"restore", "db-0", "--yes"}, flags...)...)
	}
	restore("--from-snapshot=d").fails("write TEMPLATE=NAME; valid templates: data, wal")
	restore("--from-snapshot=data=d").fails("add --from-snapshot wal=NAME")
	restore("--from-snapshot=data=d", "--from-snapshot=data=w").fails("twice for template data")
	restore("--from-volume=log=x").fails(`no template "log"; valid templates: data, wal`)
	restore("--from-volume=data=").fails("has no name")

	restore("--from-snapshot=wal=w", "--from-snapshot=data=d").succeeds()
	s.startedFrom("db-0", "data-db-0", data)
	s.startedFrom("db-0", "wal-db-0", wal)
	restore("--from-volume=data="+old[0], "--from-volume=wal="+old[1]).succeeds()
	same(t, "PVs", []string{s.pv("data-db-0"), s.pv("wal-db-0")}, old)
}

func TestMoveKeepsEveryWriteUnlessEmpty(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	zone := s.otherZone("data-db-0")
	s.ordinal("move", "db-0", "--zone", s.Volume("data-db-0").Zone, "--dry-run").succeeds("Warning: the present volumes of db-0 can be reached from there already")
	s.ordinal("move", "db-0", "--zone", zone, "--yes").succeeds("all its data, up to the last write", "\nCopying", "!Warning")
	acknowledged, moved := s.Acknowledged("data-db-0"), s.Volume("data-db-0")
	same(t, "zone", moved.Zone, zone)
	same(t, "writes", moved.Writes[:min(len(acknowledged), len(moved.Writes))], acknowledged)

	zone = s.otherZone("data-db-0")
	s.ordinal("move", "db-0", "--node", s.Node(zone), "--empty", "-y").succeeds("data-db-0: an EMPTY volume")
	same(t, "zone", s.Volume("data-db-0").Zone, zone)
	s.startedFrom("db-0", "data-db-0", fakenode.Disk{})
}

func TestMoveGoesWhereAPendingPodCanRun(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	drained := s.AwaitReady("db-0")
	s.Cordon(drained.Spec.NodeName)
	s.DeletePod("db-0")
	s.ordinal("move", "db-0", "--yes").succeeds("to where its pod can run", ", in zone ")
	same(t, "first writer", s.Volume("data-db-0").Writes[0].Pod, drained.UID)
	same(t, "on the drained node", s.AwaitReady("db-0").Spec.NodeName == drained.Spec.NodeName, false)
}
