//go:build api

package operate_test

import (
	"fmt"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// saved is the backend's snapshot behind a VolumeSnapshot.
func (s scene) saved(name string) fakenode.Disk {
	s.t.Helper()
	v := &snapshotv1.VolumeSnapshot{}
	rig.OK(s.t, s.Get(name, v))
	return s.Snapshots()["snapshot-"+string(v.UID)]
}

func (s scene) losePV(claim string) {
	s.t.Helper()
	pv := s.pv(claim)
	s.kubectl("patch", "pv", pv, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
	s.kubectl("delete", "pv", pv, "--wait=false")
	s.kubectl("patch", "pv", pv, "-p", `{"metadata":{"finalizers":null}}`)
	s.kubectl("wait", "pvc/"+claim, "--for=jsonpath={.status.phase}=Lost", "--timeout=2m")
}

func TestNewReplicaIsRestoredFromAPeerBeforeTheScaleUp(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data", "wal")
	s.ordinal("snapshot", "sts/db", "--name", "safe", "--allow-skew").succeeds()
	s.ordinal("restore", "db-1", "--from", "safe", "-y").fails(`no member "db-1"`, "add --of MEMBER")
	s.ordinal("restore", "db-1", "--from", "safe", "--of", "db", "-y").fails("neither a member")
	s.ordinal("restore", "db-1", "--from-snapshot", "x", "--of", "db-0", "-y").fails("only with --from")
	s.ordinal("restore", "db-10", "--from-snapshot", "data=data-db-0-safe", "--from-snapshot", "wal=wal-db-0-safe", "--dry-run").
		succeeds("db-10 has no volume now", "NOT a member of set db", "not quiesced", "!quorum")
	s.kubectl("annotate", "volumesnapshots", "--all", v1alpha1.QuiescedAnnotation+"=member")

	s.ordinal("restore", "db-1", "--from", "safe", "--of", "db-0", "-y").
		succeeds("db-1 has no volume now", "ago, quiesced)", "the claims of db-1 are bound", "!way back")
	s.ordinal("undo", "db-1", "-y").fails("nothing to go back to")
	s.ordinal("history", "db-1", "-o", "wide").succeeds("which had no volume")
	same(t, "the peer's zone", s.Volume("data-db-1").Zone == s.Volume("data-db-0").Zone, false)
	s.kubectl("scale", "sts/db", "--replicas=2")
	s.startedFrom("db-1", "data-db-1", s.saved("data-db-0-safe"))
	s.startedFrom("db-1", "wal-db-1", s.saved("wal-db-0-safe"))
}

func TestLostClaimIsRestoredTogetherWithItsSibling(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data", "wal")
	s.ordinal("snapshot", "sts/db", "--name", "safe", "--allow-skew").succeeds()
	wal := s.pv("wal-db-0")
	s.losePV("data-db-0")
	s.ordinal("restore", "db-0", "--from", "safe", "-y").succeeds("db-0 has no volume now for data-db-0", "since the claim is Lost",
		"db-0 Ready on the restored data", "PV "+wal+", is kept")
	s.startedFrom("db-0", "data-db-0", s.saved("data-db-0-safe"))
	s.startedFrom("db-0", "wal-db-0", s.saved("wal-db-0-safe"))
}

func TestLostClaimGetsBackThePVThatItNames(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	_, pv := s.Bound("data-db-0")
	s.losePV("data-db-0")
	pv.Spec.PersistentVolumeReclaimPolicy, pv.Spec.ClaimRef.UID = corev1.PersistentVolumeReclaimRetain, ""
	s.Create(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pv.Name}, Spec: pv.Spec})
	s.ordinal("restore", "db-0", "--from-volume", pv.Name, "-y", "--timeout=1m").succeeds()
	same(t, "PV", s.pv("data-db-0"), pv.Name)
}

func TestOnlyVolumeOfAClassWithFoldersIsRestoredWhenLost(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, fakenode.Driver{Folder: "${pvc.metadata.name}"}, 1, "data")
	safe := s.TakeSnapshot("safe", "data-db-0", nil)
	s.losePV("data-db-0")
	s.ordinal("restore", "db-0", "--from-snapshot", "safe", "-y").succeeds()
	s.startedFrom("db-0", "data-db-0", safe)
}

func TestLostClaimOfADeploymentIsRestored(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0, "data")
	s.Create(s.Claim("files"), s.Deployment("web", "files"))
	first := s.AwaitUser("files").UID
	safe := s.TakeSnapshot("safe", "files", nil)
	s.losePV("files")
	s.ordinal("restore", "deploy/web", "--from", "latest", "-y").succeeds("deploy/web has no volume now", "Ready on the restored data")
	pod := s.AwaitUser("files")
	same(t, "the pod on the lost volume", pod.UID == first, false)
	s.startedFrom(pod.Name, "files", safe)
}

func TestRenamedSetGetsTheSnapshotsOrTheVolumesOfItsOldName(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	s.kubectl("annotate", "sts/db", v1alpha1.KeepForAnnotation+"=1h")
	kept := s.pv("data-db-0")
	s.kubectl("wait", "pv/"+kept, "--for=jsonpath={.spec.persistentVolumeReclaimPolicy}=Retain", "--timeout=2m")
	s.kubectl("delete", "sts/db", "pvc/data-db-0")
	s.Create(s.Set("pg", 0, "data"), s.Set("main", 0, "data"))

	s.ordinal("restore", "sts/pg", "--from", "safe", "--of", "sts/db", "-y").succeeds("Restore pg-0, pg-1 from snapshot safe of sts/db")
	s.ordinal("restore", "main-0", "--from-volume", kept, "-y").succeeds("main-0 has no volume now")
	s.kubectl("scale", "sts/pg", "--replicas=2")
	s.startedFrom("pg-0", "data-pg-0", s.saved("data-db-0-safe"))
	s.startedFrom("pg-1", "data-pg-1", s.saved("data-db-1-safe"))
	same(t, "the PV of main-0", s.pv("data-main-0"), kept)
}

func TestCancelledSeedLeavesNoClaim(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.TakeSnapshot("safe", "data-db-0", nil)
	defer s.Hold(fakenode.Creating)()
	s.ordinal("restore", "db-1", "--from-snapshot", "safe", "-y", "--wait=false").succeeds()
	rig.OK(t, s.Get("data-db-1", &corev1.PersistentVolumeClaim{})) // a scale-up may follow at once
	s.ordinal("undo", "db-1", "-y").succeeds("still no volume for data-db-1")
	s.kubectl("wait", "pvc/data-db-1", "--for=delete", "--timeout=2m")
}

func TestSeedThatTheSetHasBeatenIsNeverCalledDone(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.TakeSnapshot("safe", "data-db-0", nil)
	plan := s.ordinal("restore", "db-1", "--from-snapshot", "safe", "--dry-run", "-o", "yaml").succeeds().stdout.String()
	s.kubectl("scale", "sts/db", "--replicas=2")
	s.AwaitReady("db-1")
	rig.Must(s.cluster.KubectlWithInput(plan, "apply", "-f", "-"))(t)
	s.awaitDone()
	s.ordinal("explain", "db-1").succeeds("gave no claim its data", "!original volumes")
}

// It changes the CRD that all tests share, so it is not parallel.
func TestCRDThatKnowsNoSeedsRefusesThem(t *testing.T) {
	s := newScene(t, 1, "data")
	s.ordinal("snapshot", "db-0", "--name", "safe").succeeds()
	s.losePV("data-db-0")
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec"
	patch := []string{`{"op": "add", "path": "` + spec + `/required/-", "value": "replaces"}`}
	for _, path := range []string{"x-kubernetes-validations", "properties/seeds", "properties/cloneOf", "properties/allowsClone"} {
		patch = append(patch, fmt.Sprintf(`{"op": "remove", "path": "%s/%s"}`, spec, path))
	}
	refused := func(want bool) {
		for _, line := range []string{"restore db-0", "restore db-1 --of db-0", "clone sts/db --as copy"} {
			rig.Eventually(t, func() error {
				c := s.ordinal(strings.Fields(line + " --from safe --dry-run")...)
				<-c.done
				return rig.Is("the refusal in "+c.output(), c.says("CRD is older"), want)
			})
		}
	}
	s.kubectl("patch", "crd", "volumeswaps.csi-ordinal.io", "--type=json", "-p", "["+strings.Join(patch, ",")+"]")
	defer refused(false)
	defer s.kubectl("apply", "--server-side", "--force-conflicts", "-f", "../../../deploy/crds/csi-ordinal.io_volumeswaps.yaml")
	refused(true)
}
