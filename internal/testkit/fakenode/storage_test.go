package fakenode

import (
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// inUse is a backend in which a pod has written once to the volume "live".
func inUse(t *testing.T, quirks Driver) *backend {
	t.Helper()
	b := newBackend(quirks)
	b.createVolume(Disk{ID: "live"}, quirks.Folder, false)
	rig.OK(t, b.mount("pod", &mount{volumes: map[string]string{"data": "live"}}))
	b.write("pod")
	return b
}

func TestVolumesOfOneFolderShareTheirData(t *testing.T) {
	b := inUse(t, Driver{Folder: "app"})
	rig.OK(t, b.createSnapshot("early", "live"))
	b.createVolume(Disk{ID: "empty"}, "app", false)
	b.createVolume(Disk{ID: "apart"}, "other", false)
	b.write("pod")
	rig.OK(t, rig.Is("writes in the same folder", len(b.Volumes()["empty"].Writes), 2))
	rig.OK(t, rig.Is("writes in another folder", len(b.Volumes()["apart"].Writes), 0))

	b.createVolume(Disk{ID: "restored", Writes: b.Snapshots()["early"].Writes}, "app", true)
	rig.OK(t, rig.Is("writes after a restore", len(b.Volumes()["live"].Writes), 1))
	b.deleteVolume("empty")
	rig.OK(t, rig.Is("volumes after a delete", len(b.Volumes()), 1))
	rig.OK(t, rig.Is("harms", len(b.harms), 2))
}

func TestSnapshotsDieWithTheirVolumeOnlyIfAsked(t *testing.T) {
	for die, left := range map[bool]int{true: 0, false: 1} {
		b := inUse(t, Driver{SnapshotsDieWithVolume: die})
		rig.OK(t, b.createSnapshot("early", "live"))
		b.deleteVolume("live")
		rig.OK(t, rig.Is("snapshots", len(b.Snapshots()), left))
	}
}

func TestLimitsAndPassingErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inUse(t, Driver{MaxSnapshots: 2, SnapshotInterval: time.Minute, PassingErrors: 1})
		for _, try := range []struct {
			after              time.Duration
			id                 string
			snapshot, throttle codes.Code
		}{
			{0, "first", codes.OK, codes.PermissionDenied},
			{0, "second", codes.ResourceExhausted, codes.PermissionDenied},
			{time.Minute, "second", codes.OK, codes.OK},
			{time.Minute, "third", codes.ResourceExhausted, codes.OK},
		} {
			time.Sleep(try.after) // the bubble's clock
			rig.OK(t, rig.Is("the answer for "+try.id, status.Code(b.createSnapshot(try.id, "live")), try.snapshot))
			rig.OK(t, rig.Is("the throttle", status.Code(b.throttle("claim")), try.throttle))
		}
	})
}

func TestLastWriteReachesDiskWithUnstage(t *testing.T) {
	b := inUse(t, Driver{})
	unstage := b.Hold(Unstaging)
	b.unmount("pod")
	rig.OK(t, rig.Is("acknowledged writes", len(b.Acknowledged("data")), 2))
	rig.OK(t, rig.Is("writes before the unstage", len(b.Volumes()["live"].Writes), 1))
	unstage()
	rig.OK(t, rig.Is("writes after it", len(b.Volumes()["live"].Writes), 2))
}
