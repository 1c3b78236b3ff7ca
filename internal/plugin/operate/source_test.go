//go:build api

package operate_test

import (
	"os"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestSnapshotOfAClaimThatIsBeingDeletedIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	s.kubectl("delete", "pvc", "data-db-1", "--wait=false")
	s.ordinal("snapshot", "sts/db").fails("claim data-db-1 is being deleted", "kubectl ordinal explain db-1")
	same(t, "parts", len(s.parts()), 0)
}

// stalled is a scene in which Kubernetes chooses no snapshot's source, since the driver's default class is missing.
// Its user may not read the classes, and so is not refused for that.
func stalled(t *testing.T, seesPVs bool) (s scene, resume func()) {
	t.Helper()
	s = newScene(t, 1, "data")
	s.kubectl("delete", "volumesnapshotclass", s.Namespace)
	s = s.as("tenant", "get,list", "statefulsets,persistentvolumeclaims,pods", "list,create,delete", "volumesnapshots")
	if seesPVs {
		s.kubectl("create", "clusterrole", s.Namespace, "--verb=get", "--resource=persistentvolumes")
		s.kubectl("create", "clusterrolebinding", s.Namespace, "--clusterrole="+s.Namespace, "--serviceaccount="+s.Namespace+":tenant")
		rig.Eventually(t, func() error {
			_, err := s.cluster.Kubectl("get", "pv", s.pv("data-db-0"), "--as=system:serviceaccount:"+s.Namespace+":tenant")
			return err
		})
	}
	return s, func() {
		s.Create(&snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}, Driver: s.Driver, DeletionPolicy: "Delete"})
	}
}

func TestSnapshotFailsWhenItsClaimIsDeletedBeforeItIsTaken(t *testing.T) {
	t.Parallel()
	s, _ := stalled(t, true)
	c := s.ordinal("snapshot", "db-0").shows("0 of 1 ready")
	s.kubectl("delete", "pvc", "data-db-0", "--wait=false")
	c.fails(`claim "data-db-0" was deleted meanwhile`, "its parts are deleted")
	same(t, "parts", len(s.parts()), 0)
}

func TestInterruptedSnapshotThatCapturesALaterClaimIsNeverRestored(t *testing.T) {
	t.Parallel()
	s, resume := stalled(t, true)
	c, process := s.shell("kubectl-ordinal snapshot db-0 --name rescue -n " + s.Namespace)
	c.shows("0 of 1 ready")
	rig.OK(t, process.Signal(os.Interrupt))
	c.fails("snapshot rescue goes on")

	old, _ := s.Bound("data-db-0")
	s.kubectl("delete", "pvc", "data-db-0", "--wait=false")
	s.DeletePod("db-0")
	fakenode.Eventually(t, func() error {
		now := &corev1.PersistentVolumeClaim{}
		return rig.Is("a new claim", s.Get("data-db-0", now) == nil && now.UID != old.UID, true)
	})
	s.AwaitReady("db-0")
	resume()
	s.kubectl("annotate", "volumesnapshot", "data-db-0-rescue", "retry=now")
	rig.Eventually(t, func() error { return rig.Is("ready", snapshots.Ready(&s.parts()[0]), true) })

	s.kubeconfig = shared.Kubeconfig
	for _, from := range []string{"--from=rescue", "--from=latest", "--from-snapshot=data-db-0-rescue"} {
		s.ordinal("restore", "db-0", from, "--yes").fails("has captured a later claim of the same name")
	}
	same(t, "swaps", len(s.swaps()), 0)
}

func TestInterruptedSnapshotWhoseSourceCouldNeverBeCheckedIsDeleted(t *testing.T) {
	t.Parallel()
	s, _ := stalled(t, false)
	c, process := s.shell("kubectl-ordinal snapshot db-0 --name rescue -n " + s.Namespace)
	c.shows("0 of 1 ready")
	rig.OK(t, process.Signal(os.Interrupt))
	c.fails("snapshot rescue was not taken")
	same(t, "parts", len(s.parts()), 0)
}

func TestFailedSnapshotSparesTheLastCopyOfADeletedClaim(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, fakenode.Driver{MaxSnapshots: 1}, 2, "data")
	s.TakeSnapshot("in-the-way", "data-db-1", nil)
	c := s.ordinal("snapshot", "sts/db", "--name", "last").shows("1 of 2 ready")
	s.kubectl("delete", "pvc", "data-db-0", "data-db-1", "--wait=false")
	c.fails("snapshot last is not whole", "but for data-db-0-last")
	same(t, "parts", len(s.parts()), 2)
	s.kubectl("wait", "--for=delete", "volumesnapshot/data-db-1-last", "--timeout=2m")
	s.ordinal("restore", "db-1", "--from", "last", "--yes").fails(`has no snapshot "last"`)
}
