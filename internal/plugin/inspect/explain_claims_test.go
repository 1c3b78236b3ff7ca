//go:build api

package inspect_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// classless is a set that only a PV made by hand can serve.
func (s scene) classless() *appsv1.StatefulSet {
	set := s.Set("db", 1, "data")
	set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = new("")
	return set
}

func (s scene) onNFS() *corev1.PersistentVolume {
	s.t.Helper()
	pv := s.static("data-db-0", corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "files.example", Path: "/" + s.Namespace}}, corev1.ReadWriteOnce)
	s.Run(s.classless())
	s.await("history db-0 -o wide", "Bound:")
	// Times are stored in seconds, and a PV that is released in the namespace's first one may be an earlier namespace's.
	home := &corev1.Namespace{}
	rig.OK(s.t, s.Get(s.Namespace, home))
	rig.Eventually(s.t, func() error {
		return rig.Is("whether a second has passed", time.Since(home.CreationTimestamp.Time) > time.Second, true)
	})
	return pv
}

func TestExplainMendsAReleasedPV(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Create(rig.PV(s.Namespace+"-an-older-one", s.Driver, "older", rig.Claim(s.Namespace, "data-db-0"), corev1.ReadWriteOnce))
	pv := s.onNFS()
	s.kubectl("delete", "sts/db", "pvc/data-db-0")
	s.Create(s.classless())
	explained := s.await("explain db-0", "PV "+pv.Name+" is Released and still points at a deleted claim")
	s.follow(explained, mends)
	s.await("explain db-0", ": Healthy", "files.example:/"+s.Namespace)
	s.await("history db-0 -o wide", "It is now on volume files.example:", "Released:")
	_, patch, _ := strings.Cut(explained.stdout, "kubectl patch")
	s.paste("kubectl patch" + patch).fails("The request is invalid") // it is for the PV as it was
}

func TestExplainMendsAPVThatKeepForLeftBehind(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"=1s")
	pv := s.onNFS()
	s.await("list", "Protected")
	s.kubectl("delete", "sts/db", "pvc/data-db-0")
	s.await("list --kept", "LeftBehind")
	s.Create(s.classless())
	s.follow(s.await("explain db-0", "PV "+pv.Name+" is Released"), mends)
	s.await("explain db-0", ": Healthy")
	s.await("history db-0 -o wide", "never changed", "LeftBehind:")
}

func TestExplainGivesNoRepairThatTakesAnotherNamespacesData(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.onNFS()
	s.kubectl("delete", "namespace", s.Namespace)
	s.await("list --kept", "LeftBehind")

	stranger := rig.Claim("default", s.Namespace)
	stranger.Spec.VolumeName = pv.Name
	s.Create(stranger)
	s.await("explain -n default pvc/"+stranger.Name, "is Released", "ANOTHER namespace's", "!Repair:")

	s.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, s.classless())
	s.follow(s.await("explain db-0", "is Released", "an earlier one's of this name", "!Repair:"), "Option")
	s.await("explain db-0", ": Healthy")
}

func TestExplainMendsALostClaimOnNFS(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.onNFS()
	s.kubectl("delete", "pv", pv.Name, "--wait=false")
	s.kubectl("patch", "pv", pv.Name, "-p", `{"metadata":{"finalizers":null}}`)
	s.await("explain db-0", "Claim data-db-0 has lost its PV "+pv.Name, "Its disk was volume files.example:/"+s.Namespace, "!: Healthy")
	s.follow(s.ordinal("explain", "db-0").says(": ClaimLost", `"server":"files.example"`), mends)
	s.await("explain db-0", ": Healthy")
}

func TestExplainOffersAPendingClaimItsKeptVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"=1h")
	pv := s.onNFS()
	s.await("list", "Protected")
	s.kubectl("delete", "sts/db", "pvc/data-db-0")
	s.Create(s.classless())
	explained := s.await("explain db-0", "Claim data-db-0 has no volume yet", "is kept as PV "+pv.Name)
	rig.OK(t, rig.Is("cause", s.cause("db-0"), "ClaimPending"))
	s.follow(explained, "Option")
	s.await("explain db-0", ": Healthy", "files.example:/"+s.Namespace)
}

func TestExplainSaysHowANewNamespaceGetsAKeptVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"=1h")
	pv := s.onNFS()
	s.await("list", "Protected")
	s.kubectl("delete", "namespace", s.Namespace)
	s.await("explain db-0", "StatefulSet db has gone", "reuse=true")

	set := s.classless()
	set.Annotations = map[string]string{v1alpha1.ReuseAnnotation: "true"}
	s.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, set)
	explained := s.await("explain db-0", "is to get its kept volume back", "a cluster admin allows that", "!has no node", "!Repair:")
	s.follow(explained, "a cluster admin allows that")
	s.await("explain db-0", ": Healthy", pv.Spec.NFS.Server+":"+pv.Spec.NFS.Path)
}

func TestExplainFreesAKeptVolumeFromItsTwinWithoutDeletingIt(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Set("db", 1, "data")
	set.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
	s.Run(set.DeepCopy())
	_, pv := s.Bound("data-db-0")
	s.await("list", "Protected")
	s.kubectl("delete", "sts/db", "pvc/data-db-0")

	twin := rig.Twin(pv)
	twin.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	s.Create(twin, rig.ClaimFor(twin, s.Namespace, "imported"))
	s.await("history -o wide pv/"+twin.Name, "to claim "+s.Namespace+"/imported")
	s.Hold(fakenode.Provisioning)
	s.Create(set)
	for _, says := range [][]string{{"keep its PV from deleting the data", "!kubectl delete"}, {"the data stays"}} {
		s.follow(s.await("explain db-0", says...), says[0])
	}
	s.await("explain db-0", ": Healthy")
	s.await("explain pv/"+twin.Name, "No claim has", "would give it two writers", "!Create a claim", "!kubectl ordinal purge")
	_, exists := s.Volumes()[pv.Spec.CSI.VolumeHandle]
	rig.OK(t, rig.Is("whether the disk exists", exists, true))
}

func TestExplainShowsWhyAClaimIsPending(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true, FullZone: "a"})
	s.Create(s.Set("db", 1, "data"))
	for _, user := range []scene{s, s.tenant()} {
		user.await("explain db-0", "has no volume yet", "ProvisioningFailed", `zone "a" is full`)
		rig.OK(t, rig.Is("cause", user.cause("db-0"), "ClaimPending"))
	}
}

func TestUserOfOneNamespaceGetsTheCauseFromEvents(t *testing.T) {
	admin := newScene(t, fakenode.Driver{})
	pv := admin.unzoned("data-db-0", admin.Driver)
	admin.Hold(fakenode.Starting)
	admin.Create(admin.Set("db", 1, "data"))
	pod, s := admin.placed("db-0"), admin.tenant()
	claim, _ := admin.Bound("data-db-0")
	s.await("explain db-0", "is not Ready", "volumeholds (holders)", "volumeattachments (attachments)")

	admin.Create(&corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: "attach"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: "FailedAttachVolume", Message: `Multi-Attach error for volume "` + pv.Name + `"`,
	})
	rig.OK(t, rig.Is("cause", s.cause("db-0"), "StillAttached"))
	admin.warn(claim, "VolumeHeld", `it is mounted on node "far"`)
	s.ordinal("explain", "db-0").says("Another node held claim data-db-0", `mounted on node "far"`)
	rig.OK(t, errors.Join(rig.Is("cause", s.cause("db-0"), "Held"), rig.Is("the cause for one who sees that both are over", admin.cause("db-0"), "NotReady")))
	s.ordinal("purge", "db-0", "--yes").fails("admin role")
	s.ordinal("release-hold", "db-0", "--node", "far", "--reason", "off").fails("admin role")
}
