//go:build api

package inspect_test

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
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

	s.paste("kubectl ordinal move db-0 --empty").says()
	admin.await("list --kept", id, "Kept")
	admin.ordinal("explain", "pv/"+old.Name).says("It is kept until", "restore db-0 --from-volume "+old.Name)
	admin.ordinal("purge", "db-0").fails(id, "cannot be undone", "add --yes")

	twin := s.static("twin", old.Spec.PersistentVolumeSource, old.Spec.AccessModes[0])
	for range 2 { // the second refusal adds no entry to the timeline
		admin.ordinal("purge", "db-0", "--yes").fails("was not purged", twin.Name)
	}
	rig.OK(t, rig.Is("the disk exists", exists(), true))

	s.kubectl("delete", "pv", twin.Name)
	admin.ordinal("purge", "db-0", "--yes").says("Deleted volume " + id)
	rig.OK(t, rig.Is("the disk exists", exists(), false))
	s.ordinal("history", "db-0").says("Purged:", id+", Deleted")
	s.ordinal("explain", "db-0").says("healthy")
}
