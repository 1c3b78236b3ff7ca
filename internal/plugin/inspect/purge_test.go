//go:build api

package inspect_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestPurgeAsksAndThenDeletesOrSaysWhyNot(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	_, old := s.Bound("data-db-0")
	id := old.Spec.CSI.VolumeHandle
	exists := func() bool { _, has := s.Volumes()[id]; return has }
	admin := s.as("alice", "ordinal-viewer", "ordinal-admin")
	admin.await("history db-0", "never changed")
	admin.ordinal("purge", "pv/"+old.Name, "--yes").fails("is Bound")
	admin.ordinal("purge", "db-0", "--yes").fails("no volume that is kept")
	admin.ordinal("purge", "sts/db", "--yes").fails("not a whole set")
	admin.ordinal("purge", "deploy/grafana", "--yes").fails("takes no Deployment", "pv/NAME")

	s.kubectl("annotate", "sts", "db", v1alpha1.KeepForAnnotation+"=72h")
	s.await("list -o wide", "Protected", "72h")
	s.paste("kubectl ordinal move db-0 --empty").says()
	s.ordinal("list", "--kept", "-o", "wide").says(id, "!72h") // the swap keeps it for its own week
	admin.await("list --kept", id, "Kept")
	admin.ordinal("explain", "pv/"+old.Name).says("is kept until", "restore db-0 --from-volume data="+old.Name)
	admin.ordinal("purge", "db-0").fails(id, "cannot be undone", "add --yes")

	admin.ordinal("purge", id, "-n", "default", "--yes").fails("no member in", "name it as pv/"+old.Name)

	twin := s.static("twin", old.Spec.PersistentVolumeSource, old.Spec.AccessModes[0])
	admin.ordinal("purge", "db-0").fails("was not purged", twin.Name, "!cannot be undone")
	s.kubectl("delete", "pv", twin.Name)
	for range 2 { // only the controller sees what comes during the question, and its second refusal adds no entry to the timeline
		admin.asked(func() string {
			twin = s.static("twin", old.Spec.PersistentVolumeSource, old.Spec.AccessModes[0])
			return "y\n"
		}, "purge", "db-0").fails("was not purged", twin.Name)
		s.kubectl("delete", "pv", twin.Name)
	}
	rig.OK(t, rig.Is("the disk exists", exists(), true))

	admin.ordinal("purge", "db-0", "--yes").says("Deleted volume " + id)
	rig.OK(t, rig.Is("the disk exists", exists(), false))
	s.ordinal("history", "db-0").says("Purged:", id+" Deleted")
	s.ordinal("explain", "db-0").says(": Healthy")
}

// orphan is a volume whose claim was deleted under keep-for, once it is in state.
func (s scene) orphan(keepFor, state string) (pv *corev1.PersistentVolume, exists func() bool) {
	s.t.Helper()
	s.kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"="+keepFor)
	s.Run(s.Set("db", 1, "data"))
	_, pv = s.Bound("data-db-0")
	s.await("list", "Protected")
	s.await("history db-0 -o wide", "Bound:")
	s.kubectl("delete", "sts/db", "pvc/data-db-0")
	s.await("history db-0 -o wide", state+":")
	s.ordinal("list", "--kept").says(pv.Spec.CSI.VolumeHandle, state)
	return pv, func() bool { _, has := s.Volumes()[pv.Spec.CSI.VolumeHandle]; return has }
}

func TestPurgeDeletesARetainVolumeOnlyAfterAYes(t *testing.T) {
	s := newScene(t, fakenode.Driver{Retain: true})
	pv, exists := s.orphan("1s", "LeftBehind")
	s.ordinal("purge", "db-0").fails("no terminal to ask on") // a pipe says yes, which does not count
	for _, answer := range []string{"\n", "no\n", "yesterday\n", "\x04"} {
		s.asked(func() string { return answer }, "purge", "db-0").fails(pv.Name+" is LeftBehind", "cannot be undone", "nothing was changed")
	}
	record := &v1alpha1.VolumeRecord{}
	rig.OK(t, s.Get(pv.Name, record))
	rig.OK(t, rig.Is("a request or a deletion", record.Annotations[v1alpha1.PurgeAnnotation] != "" || !exists(), false))

	s.asked(func() string { return "y\n" }, "purge", "db-0").says("Deleted volume " + pv.Spec.CSI.VolumeHandle)
	rig.OK(t, rig.Is("the disk exists", exists(), false))
}

func TestPurgeLeavesAVolumeThatWasUsedWhileItAsked(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv, exists := s.orphan("1h", "Kept")
	s.asked(func() string {
		s.Hold(fakenode.Provisioning)
		set := s.Set("db", 1, "data")
		set.Annotations = map[string]string{v1alpha1.ReuseAnnotation: "true"}
		s.Run(set)
		s.await("list "+pv.Name, "Protected")
		s.kubectl("delete", "sts/db", "pvc/data-db-0")
		s.await("list "+pv.Name, "Kept")
		return "y\n"
	}, "purge", "pv/"+pv.Name).fails("has changed since it was shown")
	rig.OK(t, rig.Is("the disk exists", exists(), true))
}

func TestPurgeSaysHowFarItGotWhenItStopsWaiting(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv, exists := s.orphan("1h", "Kept")
	provisioner := func(name string) {
		s.kubectl("annotate", "--overwrite", "pv", pv.Name, "pv.kubernetes.io/provisioned-by="+name)
	}
	provisioner("absent.example")
	s.ordinal("purge", "db-0", "--yes", "--timeout=0s").fails("more than zero")
	s.ordinal("purge", "db-0", "--yes", "--timeout=1ns").fails("the request stands")
	s.await("history db-0", "Purged:")
	rig.Eventually(t, func() error {
		return s.ordinal("purge", "db-0", "--yes", "--timeout=2s").lacks(1, "its driver has not deleted volume "+pv.Spec.CSI.VolumeHandle+" yet")
	})
	rig.OK(t, rig.Is("the disk exists", exists(), true))
	provisioner(s.Driver)
	s.await("list "+pv.Spec.CSI.VolumeHandle, "Deleted")
	rig.OK(t, rig.Is("the disk exists", exists(), false))
}

func TestPurgeTakesSeveralTargetsAndASwapsSnapshots(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 3, "data"))
	s.paste("for member in db-0 db-1 db-2; do kubectl ordinal move $member; done").says()
	s.await("list --kept", "db-0 data-db-0", "db-1 data-db-1", "db-2 data-db-2")
	s.TakeSnapshot("mine", "data-db-0", nil)
	s.ordinal("purge", "volumesnapshot/mine", "--yes").fails("not one that a finished swap keeps")

	s.follow(s.ordinal("purge", "db-0", "db-1", "--yes").says("Deleted volume", "!Deleted VolumeSnapshot"), "To delete them now")
	swap := strings.Fields(s.kubectl("get", "volumeswaps", "-o", "name"))[2]
	s.ordinal("purge", swap).fails("is a move's snapshot of claim data-db-2", "nothing was changed")
	s.ordinal("purge", swap, "--yes").says("Deleted volume", "Deleted VolumeSnapshot")
	s.await("list --snapshots", "mine", "!-swap-")
	rig.Eventually(t, func() error {
		return rig.Is("volumes and snapshots at the backend", len(s.Volumes())+len(s.Snapshots()), 3+1)
	})
}

func TestEachOptionForAKeptVolumeWorks(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data", "wal"))
	data, wal := s.Volume("data-db-0").ID, s.Volume("wal-db-0").ID
	s.paste("kubectl ordinal move db-0 --empty").says()
	empty := s.Volume("data-db-0").ID
	s.follow(s.await("explain "+data, ": Unclaimed", "--from-volume data=", "--from-volume wal="), "Put it behind its member")
	rig.OK(t, rig.Is("disks", s.Volume("data-db-0").ID+" "+s.Volume("wal-db-0").ID, data+" "+wal))
	s.await("explain db-0", ": Healthy")

	s.follow(s.await("explain "+empty, "Keep it for good"), "Keep it for good")
	s.ordinal("purge", "pv/"+strings.TrimPrefix(empty, "vol-")).fails("was not purged", v1alpha1.PinAnnotation, "!cannot be undone")
	s.follow(s.await("explain "+empty, "is pinned", "!Keep it for good"), "Unpin it")
	s.follow(s.await("explain "+empty, "Delete it for good", "!Unpin"), "Delete it for good")
	s.await("explain "+empty, "whose state is Deleted", "!kubectl")
}
