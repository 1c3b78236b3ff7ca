//go:build api

package inspect_test

import (
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// uncontrolled is a scene with the set db, on a cluster where no controller changes what the test sets up.
func uncontrolled(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	cluster := rig.Must(fakenode.Start(fakenode.Options{}))(t)
	t.Cleanup(cluster.Stop)
	rig.OK(t, cluster.ApplyKustomize("../../../deploy/crds"))
	s := sceneOn(t, cluster, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	return s
}

func TestListAndExplainSayWhatKeepsAVolume(t *testing.T) {
	s := uncontrolled(t)
	claim, present := s.Bound("data-db-0")
	soon := metav1.NewTime(time.Now().Add(time.Hour))
	s.Change(present, func() {
		note := retention.Note{Policy: corev1.PersistentVolumeReclaimDelete, Probation: &retention.Probation{Until: soon, KeepFor: "72h"}}
		note.Promised = &soon
		note.Write(present)
	})
	old := rig.PV(s.Namespace+"-old", s.Driver, "old", claim, corev1.ReadWriteOnce)
	note := retention.Note{Policy: corev1.PersistentVolumeReclaimDelete, Claim: v1alpha1.ClaimFor(claim), Until: &soon}
	note.HeldUp = &retention.HeldUp{Reason: "HasSnapshots", Message: "a snapshot needs it"}
	note.Write(old)
	old.Spec.StorageClassName, old.Spec.ClaimRef.UID = s.Namespace, "gone"
	s.Create(old)
	const heldUp, probation = "is not deleted (HasSnapshots): a snapshot needs it.", "is on probation"
	s.await("list", "Kept", heldUp, probation)
	s.ordinal("explain", "db-0").says(heldUp, probation, "kept for at least 72h", "was kept for another member")
	s.ordinal("list", "-o", "json").says(`"heldUp": { "reason": "HasSnapshots"`, `"probation": { "until"`, "!Note:")

	s.ordinal("explain", "pv/"+old.Name).says(heldUp, "Keep it for good", v1alpha1.PinAnnotation+"=true")
	s.kubectl("annotate", "pv", old.Name, v1alpha1.PinAnnotation+"=true")
	s.ordinal("list", "--kept").says("pinned Kept", "is pinned", "!HasSnapshots")
	s.ordinal("explain", "pv/"+old.Name).says("is pinned", "Unpin it", "!purge", "!kept until")
	s.kubectl("annotate", "pv", old.Name, v1alpha1.PinAnnotation+"-")

	look := rig.Claim("default", s.Namespace)
	look.Spec.StorageClassName, look.Spec.VolumeName = &s.Namespace, old.Name
	s.Create(look)
	s.Change(old, func() { retention.Point(old, v1alpha1.ClaimFor(look)) })
	lent := "is bound to claim default/" + look.Name + ", and is still kept for claim " + s.Namespace + "/data-db-0"
	s.await("list db-0 --kept", lent, "Bound")
	s.ordinal("list", "-o", "json").says(`"keptFrom"`, `"keptUntil"`, `!"Kept"`, "!heldUp")
	s.ordinal("explain", "db-0").says(lent)
	s.await("list -n default pvc/"+look.Name, lent)
}

func TestExplainFreesAPodWhoseSwapWasRemoved(t *testing.T) {
	s := uncontrolled(t)
	pod := s.AwaitReady("db-0")
	s.Change(pod, func() { pod.Finalizers = append(pod.Finalizers, v1alpha1.SwapFinalizer) })
	s.kubectl("delete", "pod", "db-0", "--wait=false")
	s.follow(s.await("explain db-0", "has a swap's finalizer, and no swap is running"), mends)
	pod = s.AwaitReady("db-0")
	s.await("explain db-0", ": Healthy")

	s.Change(pod, func() { pod.Finalizers = append(pod.Finalizers, v1alpha1.SwapFinalizer) })
	s.kubectl("delete", "pvc/data-db-0", "pod/db-0", "--wait=false")
	s.await("explain db-0", "no swap is running", "may start EMPTY", "!patch pod")
}

func TestListDoesNotCallASnapshotOfALaterClaimReady(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	s.paste("kubectl ordinal snapshot db-0 --name rescue").says()
	s.ordinal("list", "--snapshots").says("true", "!Warning")
	part := &snapshotv1.VolumeSnapshot{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "data-db-0-rescue"}}
	s.Change(part, func() { part.Annotations[v1alpha1.SourceVolumeAnnotation] = "an-earlier-volume" })
	s.ordinal("list", "--snapshots").says("false", "has captured a later claim named data-db-0")
}

func TestExplainTellsThePodsStateWhereNoVolumeIsInTheWay(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Run(s.Set("db", 1, "data"))
	stop := s.Hold(fakenode.Stopping)
	s.Change(set, func() { set.Spec.Template.Spec.NodeSelector["example.com/pool"] = "absent" })
	s.await("explain db-0", ": Stopping")
	stop()
	s.await("explain db-0", ": Unscheduled", "The scheduler says", "!kubectl")
}
