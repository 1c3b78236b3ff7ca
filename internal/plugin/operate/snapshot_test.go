//go:build api

package operate_test

import (
	"os"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestSnapshotReturnsOnceEveryClaimHasAReadyOne(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	release := s.Hold(fakenode.Snapshotting)
	c := s.ordinal("snapshot", "sts/db", "--name", "safe").shows("0 of 2 ready; waiting for data-db-0-safe")
	release()
	c.succeeds("Snapshot safe of sts/db is ready", "kubectl ordinal restore sts/db --from safe -n "+s.Namespace)
	parts := s.parts()
	rig.OK(t, rig.Is("parts", len(parts), 2))
	for i, ordinal := range []string{"0", "1"} {
		same(t, "ready", snapshots.Ready(&parts[i]), true)
		same(t, "source", *parts[i].Spec.Source.PersistentVolumeClaimName, "data-db-"+ordinal)
		same(t, "annotations", parts[i].Annotations, map[string]string{
			v1alpha1.OrdinalsAnnotation: "0,1", v1alpha1.SourceVolumeAnnotation: s.Volume("data-db-" + ordinal).ID,
		})
		same(t, "labels", parts[i].Labels, map[string]string{
			v1alpha1.SnapshotLabel: "safe", v1alpha1.SetLabel: "db", v1alpha1.TemplateLabel: "data", v1alpha1.OrdinalLabel: ordinal,
		})
	}
	s.ordinal("snapshot", "db-1", "--name", "safe").fails(`already has a snapshot "safe"`)
	same(t, "parts after the refusal", len(s.parts()), 2)
}

func TestSnapshotTakesTheClassThatIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	class := s.Namespace + "-cold"
	s.Create(&snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Name: class}, Driver: s.Driver, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete})
	s.ordinal("snapshot", "db-0", "--class", "clod").fails("clod", class)
	s.ordinal("snapshot", "db-0", "--class", class).succeeds()
	same(t, "class", *s.parts()[0].Spec.VolumeSnapshotClassName, class)
}

func TestSkewIsAskedForAndRestoreRepeatsTheWarning(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data", "wal")
	s.ordinal("snapshot", "db-0", "--name", "hot").fails("db-0 is running", "--allow-skew")
	same(t, "parts after the refusal", len(s.parts()), 0)
	s.ordinal("snapshot", "db-0", "--name", "hot", "--allow-skew").succeeds()
	s.ordinal("restore", "db-0", "--from", "hot", "--dry-run").succeeds("Warning: the claims of db-0 were not captured at one instant")

	s.kubectl("scale", "sts/db", "--replicas=0")
	rig.Eventually(t, func() error { return rig.Is("pods", s.kubectl("get", "pods", "-o", "name"), "") })
	s.ordinal("snapshot", "sts/db", "--name", "cold").succeeds()
	s.ordinal("restore", "sts/db", "--from", "cold", "--yes").succeeds("Stops: nothing", "Downtime: none", "!Warning")
}

func TestSnapshotThatFailsLeavesNoParts(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, fakenode.Driver{NoSnapshots: true}, 2, "data")
	s.ordinal("snapshot", "sts/db").fails("this driver has no snapshots", "its parts are deleted")
	same(t, "parts", len(s.parts()), 0)

	s = newScene(t, 2, "data")
	s.TakeSnapshot("data-db-1-safe", "data-db-0", nil)
	s.ordinal("snapshot", "sts/db", "--name", "safe").fails("data-db-1-safe", "already exists")
	same(t, "only somebody else's is left", s.snapshotNames(), []string{""})
}

func TestInterruptedSnapshotGoesOn(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.Hold(fakenode.Snapshotting)
	c, process := s.shell("kubectl-ordinal snapshot db-0 --name slow -n " + s.Namespace)
	c.shows("0 of 1 ready")
	rig.OK(t, process.Signal(os.Interrupt))
	c.fails("snapshot slow goes on")
	same(t, "snapshots", s.snapshotNames(), []string{"slow"})
}

func TestRetainDeletesOnlyOlderSnapshotsOfItsOwnSeries(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	s.ordinal("snapshot", "sts/db").succeeds()
	s.ordinal("snapshot", "sts/db").succeeds()
	unnamed := s.snapshotNames()
	rig.OK(t, rig.Is("unnamed snapshots", len(unnamed), 2))
	s.ordinal("snapshot", "sts/db", "--name", "by-hand").succeeds()
	s.ordinal("snapshot", "db-1", "--name", "one", "--retain", "1").succeeds("!Deleted")
	s.ordinal("snapshot", "sts/db", "--name", "r1", "--retain", "2").succeeds("Deleted snapshot " + unnamed[0])
	same(t, "snapshots", s.snapshotNames(), []string{unnamed[1], "by-hand", "one", "r1"})
	s.ordinal("snapshot", "sts/db", "--name", "r2", "--retain", "2").succeeds()
	same(t, "snapshots", s.snapshotNames(), []string{"by-hand", "one", "r1", "r2"})
}

func TestRetainSparesWhatIsNeeded(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.ordinal("snapshot", "sts/db", "--name", "r1", "--retain", "9").succeeds()
	s.ordinal("snapshot", "sts/db", "--name", "r2", "--retain", "9").succeeds()
	s.kubectl("annotate", "sts/db", v1alpha1.InitialSnapshotAnnotation+"=r1")
	s.Hold(fakenode.Provisioning)
	s.ordinal("restore", "db-0", "--from", "r2", "--yes", "--wait=false").succeeds()
	s.ordinal("snapshot", "sts/db", "--name", "r3", "--retain", "1").succeeds("r1 stays, since the set's annotation", "r2 stays, since swap/")
	same(t, "snapshots", s.snapshotNames(), []string{"r1", "r2", "r3"})
}

func TestInTreeVolumeIsRefusedAtOnceButMovesEmpty(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0, "data")
	claim := rig.Claim(s.Namespace, "data-db-0")
	claim.Spec.StorageClassName, claim.Spec.VolumeName = &s.Namespace, s.Namespace
	s.Create(claim, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}, Spec: corev1.PersistentVolumeSpec{
		AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests, StorageClassName: s.Namespace,
		PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}},
	}})
	s.kubectl("scale", "sts/db", "--replicas=1")
	s.AwaitReady("db-0")
	s.ordinal("snapshot", "db-0").fails("in-tree", "!--empty")
	s.ordinal("move", "db-0", "--zone", "b", "--yes").fails("in-tree", "--empty")
	same(t, "objects made", len(s.parts())+len(s.swaps()), 0)
	s.ordinal("move", "db-0", "--zone", "b", "--empty", "--yes").succeeds()
	same(t, "zone", s.Volume("data-db-0").Zone, "b")
}
