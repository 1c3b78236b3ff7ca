//go:build api

package operate_test

import (
	"os"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// consoleSnapshot is one of claim's volume that Kubernetes knows nothing of.
func (s scene) consoleSnapshot(id, claim string) fakenode.Disk {
	s.t.Helper()
	disk := s.Volume(claim)
	disk.ID = id
	s.AddSnapshot(disk)
	return disk
}

func (s scene) contents() []snapshotv1.VolumeSnapshotContent {
	s.t.Helper()
	var list snapshotv1.VolumeSnapshotContentList
	rig.OK(s.t, s.API.List(s.t.Context(), &list))
	return sift.Only(list.Items, func(content snapshotv1.VolumeSnapshotContent) bool { return content.Spec.Driver == s.Driver })
}

func (s scene) awaitNoImports() {
	s.t.Helper()
	rig.Eventually(s.t, func() error { return rig.Is("objects of imports", len(s.parts())+len(s.contents()), 0) })
}

func TestSnapshotFromOutsideIsRestoredAndOutlivesItsObjects(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data", "wal")
	const dataID, walID = "projects/p/snapshots/a=b: #1", "snap-2"
	data, wal := s.consoleSnapshot(dataID, "data-db-0"), s.consoleSnapshot(walID, "wal-db-0")
	s.ordinal("restore", "db-1", "--from-handle", "wal="+walID, "--yes").fails("add --from-handle data=NAME")
	s.ordinal("restore", "sts/db", "--from-handle", "data="+dataID, "--from-handle", "wal="+walID+"\r\n", "--yes").
		succeeds("taken outside Kubernetes", "with the policy Retain", "!also belongs", "!could not check")
	s.startedFrom("db-1", "data-db-1", data)
	s.startedFrom("db-1", "wal-db-1", wal)
	same(t, "imports for two members", len(s.contents()), 2)

	s.ordinal("restore", "db-0", "--from", "latest", "--dry-run").fails("db-0 has no snapshot")
	s.kubectl("delete", "volumesnapshots", "--all")
	for _, content := range s.contents() {
		s.kubectl("delete", "volumesnapshotcontent", content.Name)
	}
	same(t, "snapshots on the storage", len(s.Snapshots()), 2)
}

func TestNothingIsImportedUnlessTheRestoreGoesAhead(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	want := s.consoleSnapshot("snap-1", "data-db-0")
	restore := func(s scene, flags ...string) *call {
		return s.ordinal(append([]string{"restore", "db-0", "--from-handle=snap-1"}, flags...)...)
	}
	restore(s).fails("add --yes")
	restore(s, "--yes", "--zone=nowhere").fails("nothing was changed", "nowhere")
	restore(s, "--yes", "--class=nonesuch").fails("name one of the snapshot's driver with --class")
	tenant := s.as("tenant", "get,list,create", "statefulsets,persistentvolumeclaims,pods,volumesnapshots,volumeswaps")
	restore(tenant, "--yes").fails("cluster admin")
	printed := restore(s, "--dry-run", "-o", "yaml").succeeds().stdout.String()
	same(t, "objects", len(s.parts())+len(s.contents())+len(s.swaps()), 0)

	objects := strings.SplitAfter(printed, "\n---\n")
	rig.Must(s.cluster.KubectlWithInput(strings.Join(objects[:2], ""), "apply", "-f", "-"))(t)
	s.kubectl("wait", "volumesnapshot", "--all", "--for=jsonpath={.status.readyToUse}=true", "--timeout=2m")
	rig.Must(s.cluster.KubectlWithInput(objects[2], "apply", "-f", "-"))(t)
	s.awaitDone()
	s.startedFrom("db-0", "data-db-0", want)
}

func TestInterruptedImportLeavesOnlyTheSnapshot(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.consoleSnapshot("snap-1", "data-db-0")
	defer s.Hold(fakenode.Snapshotting)()
	c, process := s.shell("kubectl-ordinal restore db-0 --from-handle snap-1 --yes -n " + s.Namespace)
	c.shows("Importing the snapshot")
	rig.OK(t, process.Signal(os.Interrupt))
	c.fails("nothing was restored", `before snapshot "snap-1" was ready`)
	s.awaitNoImports()
	same(t, "snapshots on the storage", len(s.Snapshots()), 1)
	same(t, "swaps", len(s.swaps()), 0)
}

// The stand-in, like a driver without ListSnapshots, takes every import to be ready.
func TestWrongHandleThatPassesForReadyStopsNoPod(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	pod, pv := s.AwaitReady("db-0").UID, s.pv("data-db-0")
	s.ordinal("restore", "db-0", "--from-handle", "mistyped", "--yes").fails("mistyped")
	same(t, "pod", s.AwaitReady("db-0").UID, pod)
	same(t, "PV", s.pv("data-db-0"), pv)
}

func TestHandleOfASnapshotThatKubernetesMayDeleteGetsAWarning(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	taken := s.TakeSnapshot("nightly", "data-db-0", nil)
	s.ordinal("restore", "db-0", "--from-handle", taken.ID, "--dry-run").succeeds("also belongs to VolumeSnapshot " + s.Namespace + "/nightly")
}

func TestHandleGivesANewReplicaItsVolume(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	want := s.consoleSnapshot("snap-1", "data-db-0")
	s.ordinal("restore", "db-1", "--from-handle", "snap-1", "--yes").succeeds()
	s.kubectl("scale", "sts/db", "--replicas=2")
	s.startedFrom("db-1", "data-db-1", want)
}
