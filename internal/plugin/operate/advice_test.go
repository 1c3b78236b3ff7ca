//go:build api

package operate_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// ending makes a watch end by itself.
const ending = "--request-timeout=2s"

func TestCommandsThatFollowOrCancelASwapWork(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	release := s.Hold(fakenode.Provisioning)
	detached := s.restore("--yes", "--wait=false").succeeds()
	s.paste(detached, ending).succeeds("db-0-restore-")
	busy := s.restore("--yes").fails("is working on member db-0")
	// A cancelled swap may go sooner than kubectl starts.
	const stay = "example.com/stay"
	swap := s.onlySwap()
	s.Change(&swap, func() { controllerutil.AddFinalizer(&swap, stay) })
	cancelled := s.paste(busy, "--yes --wait=false").succeeds("Deleted swap/")
	s.paste(cancelled, ending).succeeds("db-0-restore-")
	s.Change(&swap, func() { controllerutil.RemoveFinalizer(&swap, stay) })
	release()
	rig.Eventually(t, func() error { return rig.Is("swaps", len(s.swaps()), 0) })

	release = s.Hold(fakenode.Stopping)
	late := s.restore("--yes", "--timeout=1s").fails("--timeout has passed")
	s.paste(late, ending).succeeds("db-0-restore-")
	undo := s.pasteAfter(late, "To cancel it", "--yes").shows("Putting everything back")
	release()
	undo.succeeds("Cancelled swap/")
}

func TestCommandsThatASnapshotPrintsWork(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	s.paste(s.ordinal("snapshot", "db-0", "--name", "safe").fails("already has a snapshot"), "").succeeds("deleted")
	s.paste(s.ordinal("snapshot", "pod", "db-0", "--name", "safe").succeeds(), "--yes --keep-for 2d").succeeds("for 2d at least", "Ready again")
	same(t, "keepFor", s.onlySwap().Spec.KeepFor, "48h")

	defer s.Hold(fakenode.Snapshotting)()
	s.paste(s.ordinal("snapshot", "db-0", "--name", "slow", "--timeout=2s").fails("--timeout has passed", "goes on"), "").succeeds("data-db-0-slow")
}

func TestFailedBackupIsNeverAnsweredWithAnEmptyDisk(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, fakenode.Driver{NoSnapshots: true}, 1, "data")
	s.ordinal("snapshot", "db-0").fails("this driver has no snapshots", "!--empty")
	s.ordinal("move", "db-0", "--yes").fails("this driver has no snapshots", "Only if the member can start WITHOUT its data")
	s.kubectl("delete", "volumesnapshotclass", s.Namespace)
	s.ordinal("snapshot", "db-0").fails("has no VolumeSnapshotClass", "!--empty")
	refused := s.ordinal("move", "db-0", "-y", "--keep-for=1m").fails("nothing was changed", "!--yes", "!--keep-for")
	s.paste(refused, "--yes").succeeds("an EMPTY volume", "Ready again")
}

func TestNoCommandIsSuggestedThatWouldBeRefused(t *testing.T) {
	t.Parallel()
	oneFolder := sceneOn(t, shared, fakenode.Driver{Folder: "myapp"}, 1, "data")
	oneFolder.ordinal("snapshot", "db-0").succeeds("A restore would be refused now", "!kubectl")

	s := newScene(t, 1, "data")
	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	_, after, _ := strings.Cut(s.ordinal("move", "db-0", "--yes").succeeds("An undo would be refused now").output(), "Done:")
	same(t, "a command after the end", strings.Contains(after, "kubectl"), false)
	s.ordinal("restore", "db-0", "--from", "latest", "--yes").fails("--from-snapshot takes those that a move has kept: data-db-0-swap-")
}

func TestRefusalOfAClaimLeadsToItsExplanation(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	pv := s.pv("data-db-0")
	s.kubectl("delete", "pv", pv, "--wait=false")
	s.kubectl("patch", "pv", pv, "-p", `{"metadata":{"finalizers":null}}`)
	s.kubectl("wait", "pvc/data-db-0", "--for=jsonpath={.status.phase}=Lost", "--timeout=2m")
	s.paste(s.ordinal("move", "db-0", "--yes").fails("is not bound"), "").succeeds("ClaimLost")

	s = restorable(t)
	s.kubectl("delete", "pvc", "data-db-0", "--wait=false")
	s.paste(s.restore("--yes").fails("is being deleted"), "").succeeds("ClaimTerminating")
	s.paste(s.ordinal("snapshot", "db-0").fails("is being deleted"), "").succeeds("ClaimTerminating")
}

func TestVolumeOfAnotherNamespaceIsAllowedByThePrintedCommand(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.AddVolume(fakenode.Disk{ID: "foreign"})
	pv := rig.PV(s.Namespace+"-foreign", s.Driver, "foreign", rig.Claim("elsewhere", "data"), corev1.ReadWriteOnce)
	pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	s.Create(pv)
	rig.Eventually(t, func() error { return s.Get(pv.Name, &v1alpha1.VolumeRecord{}) })
	s.paste(s.ordinal("restore", "db-0", "--from-volume", pv.Name, "--yes").fails("a cluster admin can allow it"), "").succeeds()
	s.ordinal("restore", "db-0", "--from-volume", pv.Name, "--yes").succeeds("1Gi of no StorageClass")
}

func TestProgressShowsWhyAPodDoesNotComeUp(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	start := s.Hold(fakenode.Starting)
	c := s.restore("--yes").shows("pod db-0 is Pending, and not Ready")
	pod := &corev1.Pod{}
	rig.OK(t, s.Get("db-0", pod))
	s.Create(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "mount"}, Type: corev1.EventTypeWarning, Reason: "FailedMount", Message: "bad superblock",
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: s.Namespace, Name: pod.Name, UID: pod.UID},
	})
	c.shows("FailedMount: bad superblock")
	start()
	c.succeeds("  took ", "Ready again")
}
