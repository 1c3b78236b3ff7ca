//go:build api

package inspect_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const mends = "Repair|Lasting fix"

func (s scene) cause(target string) string {
	s.t.Helper()
	return items[struct{ Cause string }](s, "explain", target)[0].Cause
}

// unzoned is a volume that any node can reach.
func (s scene) unzoned(claim, driver string) *corev1.PersistentVolume {
	s.t.Helper()
	id := "vol-" + s.Namespace
	s.AddVolume(fakenode.Disk{ID: id})
	return s.static(claim, corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: id}}, corev1.ReadWriteOnce)
}

func (s scene) ledger() *ledger.Ledger {
	return ledger.InCluster(rig.Must(kube.NewClient(s.cluster.Config))(s.t))
}

// take does what node's proxy does before a mount.
func (s scene) take(pv *corev1.PersistentVolume, node string) error {
	key := ledger.HoldKey{Volume: volumes.Identity(pv), Kind: v1alpha1.MountHold}
	_, err := s.ledger().Take(s.t.Context(), key, node, v1alpha1.Admission{Path: "/pod", Token: "1", Time: metav1.Now()})
	return err
}

// warn leaves an Event on a claim, as a proxy or the controller would.
func (s scene) warn(claim *corev1.PersistentVolumeClaim, reason, message string) {
	s.t.Helper()
	s.Create(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, GenerateName: "test-"}, InvolvedObject: *kube.AboutClaim(claim),
		Type: corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	})
}

func TestExplainMendsClaimsInDifferentZones(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	set := s.Set("db", 1, "data", "logs")
	logs := rig.ClaimOf(set, "logs", 0)
	logs.Spec.StorageClassName, logs.Annotations = &s.Namespace, map[string]string{"volume.kubernetes.io/selected-node": s.Node("b")}
	s.Create(logs, set)
	explained := s.await("explain db-0", "data-db-0 in a and logs-db-0 in b", "WaitForFirstConsumer")
	rig.OK(t, rig.Is("cause", s.cause("pvc/logs-db-0"), "ClaimsApart"))
	s.follow(explained, mends)
	s.await("explain db-0", ": Healthy")
	rig.OK(t, rig.Is("zone", s.Volume("logs-db-0").Zone, s.Volume("data-db-0").Zone))
}

func TestExplainMendsADeadNodesHold(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.unzoned("data-db-0", s.Driver)
	start := s.Hold(fakenode.Starting)
	s.Create(s.Set("db", 1, "data"))
	node := s.placed("db-0").Spec.NodeName
	dead := s.elsewhere(node)
	rig.OK(t, s.take(pv, dead))
	s.await("history db-0", "Held:")
	s.ordinal("list").says(dead + " Bound")
	s.ordinal("list", "--holds").says("db-0 data-db-0", "Mount "+dead)
	s.ordinal("explain", "db-0").says("Node "+dead+" holds claim data-db-0", "ends by itself", "!Repair:")
	s.silence(dead)
	s.follow(s.ordinal("explain", "db-0").says("Node "+dead+" is not Ready", "release-hold"), mends)
	rig.OK(t, s.take(pv, node))
	start()
	s.await("explain db-0", ": Healthy")
}

func TestExplainStopsTheStrangerAndNotTheMember(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.unzoned("data-db-0", s.Driver)
	s.Run(s.Set("db", 1, "data"))
	home := s.AwaitReady("db-0").Spec.NodeName
	rig.OK(t, s.take(pv, home))
	s.Hold(fakenode.Starting)
	s.borrower("debug", "data-db-0", s.elsewhere(home))
	for _, target := range []string{"pod/debug", "pvc/data-db-0", "pv/" + pv.Name} {
		s.ordinal("explain", target).says("debug: Held Node "+home+" holds claim data-db-0", "kubectl delete pod debug", "!delete pod db-0")
	}
	s.follow(s.ordinal("explain", "debug").says(), mends)
	s.await("explain pvc/data-db-0", ": Healthy", "!debug")
}

func TestExplainFreesAPodOnADeadNode(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Hold(fakenode.Starting)
	s.Create(s.Set("db", 1, "data"))
	dead := s.placed("db-0").Spec.NodeName
	s.silence(dead)
	explained := s.ordinal("explain", "db-0").says("node "+dead+", which is not Ready", "make sure that it is off", "!ordinal history")
	s.kubectl("patch", "node", dead, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
	s.paste(remedies.Steps(explained.stdout)[0].Command).fails() // a node that has come back must not get the taint
	s.silence(dead)
	s.follow(explained, "Option")
	s.await("explain db-0", "!which is not Ready")
}

func TestExplainMendsAVolumeThatIsStillAttached(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.unzoned("data-db-0", "attaching."+s.Driver)
	start := s.Hold(fakenode.Starting)
	s.Create(s.Set("db", 1, "data"))
	node := s.placed("db-0").Spec.NodeName
	dead := s.elsewhere(node)
	// Kubernetes' own attach controller serves the nodes that ask for it, and the test is the attacher.
	const managed = "volumes.kubernetes.io/controller-managed-attach-detach=true"
	s.kubectl("annotate", "node", dead, managed)
	s.borrower("old", "data-db-0", dead)
	attachment := &storagev1.VolumeAttachment{}
	rig.Eventually(t, func() error { return s.Get(volumes.AttachmentName(volumes.Identity(pv), dead), attachment) })
	attachment.Status.Attached = true
	rig.OK(t, s.API.Status().Update(t.Context(), attachment))
	s.ordinal("explain", "db-0").says("still attached to node "+dead, "kubectl delete pod old")
	s.silence(dead)
	s.follow(s.ordinal("explain", "db-0").says("still attached", attachment.Name, "out-of-service"), mends)
	s.await("explain db-0", "!still attached")
	start()
	rig.OK(t, rig.Is("the node", s.AwaitReady("db-0").Spec.NodeName, node))
}

func TestExplainMendsAHostPathOnTwoNodes(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.static("data-db-0", corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data/" + s.Namespace}}, corev1.ReadWriteOnce)
	s.Run(s.Set("db", 1, "data"))
	home := s.AwaitReady("db-0").Spec.NodeName
	s.await("history db-0 -o wide", "Bound:", "another folder on each node", "!never changed")
	s.ordinal("explain", "db-0").says(": HostPath", "tied to no node", "!: Healthy")
	start := s.Hold(fakenode.Starting)
	s.borrower("second", "data-db-0", s.elsewhere(home))
	rig.OK(t, rig.Is("cause", s.cause("pod/second"), "HostPath"))
	s.follow(s.ordinal("explain", "pv/"+pv.Name).says("really two folders", "Pod second has it on node "+s.elsewhere(home)), mends)
	start()
	s.ordinal("explain", "db-0").says(": Healthy")
	s.borrower("third", "data-db-0", "")
	rig.OK(t, rig.Is("the next pod's node", s.placed("third").Spec.NodeName, home))
	rig.OK(t, s.Get(pv.Name, pv))
	rig.OK(t, rig.Is("the PV's node", pv.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0], home))
}

func TestExplainMendsARefusedAnnotation(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	provision := s.Hold(fakenode.Provisioning)
	set := s.Set("db", 1, "data")
	set.Annotations = map[string]string{"csi-ordinal.io/zone": "a", v1alpha1.InitialSnapshotAnnotation: "nightly"}
	s.Create(set)
	s.follow(s.ordinal("explain", "db-0").says(`"csi-ordinal.io/zone" is not known`, "!initial-snapshot- ", "!Repair:"), "Option")

	// What a proxy stores when an annotation parses and cannot be met.
	claim := &corev1.PersistentVolumeClaim{}
	rig.Eventually(t, func() error { return s.Get("data-db-0", claim) })
	rig.Must(s.ledger().EditRecord(t.Context(), "pvc-"+string(claim.UID), func(r *v1alpha1.VolumeRecord) error {
		r.Spec.Driver, r.Spec.Claim = s.Driver, &v1alpha1.Claim{Namespace: s.Namespace, Name: claim.Name, UID: claim.UID}
		r.Status.State = v1alpha1.Refused
		r.Note(claim.CreationTimestamp.Time, "Refused", `snapshot "nightly" has no VolumeSnapshot for claim data-db-0`)
		return nil
	}))(t)
	s.ordinal("list").says("Refused")
	s.follow(s.ordinal("explain", "db-0").says("an annotation cannot be met", `"nightly" has no VolumeSnapshot`, "starts EMPTY", "!Repair:"), "Option")
	rig.OK(t, s.Get("db", set))
	rig.OK(t, rig.Is("annotations", len(set.Annotations), 0))
	provision()
	s.await("explain db-0", ": Healthy")

	// What reuse leaves: the request of a claim that was given another volume.
	rig.Must(s.ledger().EditRecord(t.Context(), s.Namespace+"-refused", func(r *v1alpha1.VolumeRecord) error {
		r.Spec.Driver, r.Spec.Claim = s.Driver, &v1alpha1.Claim{Namespace: s.Namespace, Name: claim.Name, UID: claim.UID}
		r.Status.State = v1alpha1.Refused
		r.Note(claim.CreationTimestamp.Time, "Refused", "it is to get its kept volume back")
		return nil
	}))(t)
	rig.OK(t, rig.Is("rows", len(items[listed](s, "list")), 1))
	s.ordinal("history", "db-0").says("!kept volume back")

	// Removing a keep-for that cannot be read would end the protection.
	s.kubectl("annotate", "sts", "db", v1alpha1.KeepForAnnotation+"=3 days", v1alpha1.ZonesAnnotation+"=a b")
	s.follow(s.ordinal("explain", "db-0").says("cannot be read"), mends)
	s.ordinal("explain", "db-0").says(": Healthy")
	rig.OK(t, s.Get("db", set))
	rig.OK(t, rig.Is("keep-for", set.Annotations[v1alpha1.KeepForAnnotation], "168h"))
}

func TestExplainNamesARunningSwapAndCancelsIt(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	id := s.Volume("data-db-0").ID
	defer s.Hold(fakenode.Snapshotting)()
	s.ordinal("move", "db-0", "--yes", "--wait=false", "-o", "yaml").says()
	s.follow(s.await("explain db-0", "is replacing the volumes, and is at the step Prepare", "ordinal undo swap/"), "Option")
	s.await("explain db-0", ": Healthy", id)
}

func TestExplainNamesAFailedSwap(t *testing.T) {
	s := newScene(t, fakenode.Driver{RefusesOtherZone: true})
	s.Run(s.Set("db", 1, "data"))
	id := s.Volume("data-db-0").ID
	s.paste("kubectl ordinal move db-0").fails()
	s.follow(s.ordinal("explain", "db-0").says("failed, and left the original volumes in place", "cannot be restored in zone", "!--empty"), mends)
	s.await("explain db-0", ": Healthy", id)
}

// failAfterSwitch restores a snapshot on which the pod crash-loops, and gives up waiting for it.
func (s scene) failAfterSwitch() {
	s.t.Helper()
	s.Run(s.Set("db", 1, "data"))
	s.AddVolume(fakenode.Disk{ID: "bad-" + s.Namespace, Corrupt: true})
	bad := s.static("spare", corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: s.Driver, VolumeHandle: "bad-" + s.Namespace}}, corev1.ReadWriteOnce)
	s.paste("kubectl ordinal restore db-0 --wait=false --from-volume " + bad.Name).says()
	s.await("explain db-0", "waiting for pod db-0 to be Ready")
	var swaps v1alpha1.VolumeSwapList
	rig.OK(s.t, s.API.List(s.t.Context(), &swaps, client.InNamespace(s.Namespace)))
	s.kubectl("patch", "volumeswap", swaps.Items[0].Name, "--subresource=status", "--type=merge", "-p", `{"status":{"deadline":"2020-01-01T00:00:00Z"}}`)
}

func TestExplainMendsASwapThatFailedAfterTheSwitch(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.failAfterSwitch()
	s.follow(s.await("explain db-0", "did not become Ready on them", "WITHOUT what has been written since", "CrashLoopBackOff"), mends)
	s.await("explain db-0", ": Healthy", "Claim data-db-0 is on volume vol-pvc-")
}

func TestExplainOffersNoUndoOnceTheOldVolumeHasGone(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.failAfterSwitch()
	s.await("explain db-0", ": SwapFailed", "ordinal undo")
	s.ordinal("purge", "db-0", "--yes").says("Deleted")
	s.await("explain db-0", "CrashLoopBackOff", "!ordinal undo")
}
