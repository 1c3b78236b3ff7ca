package reference_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func TestSnapshotIsUnreadyUntilItsVolumesSlowFileIsRemoved(t *testing.T) {
	d := start(t, reference.Config{})
	slow, other := d.mustCreate("slow"), d.mustCreate("other")
	file := filepath.Join(d.config.Root, "volumes", slow, reference.SlowFile)
	must(t, os.WriteFile(file, nil, 0o644))

	wantReady := func(volume string, want bool) {
		t.Helper()
		created, err := d.CreateSnapshot(t.Context(), &csi.CreateSnapshotRequest{Name: "of-" + volume, SourceVolumeId: volume})
		must(t, err)
		listed, err := d.ListSnapshots(t.Context(), &csi.ListSnapshotsRequest{SourceVolumeId: volume})
		must(t, err)
		if entries := listed.GetEntries(); created.GetSnapshot().GetReadyToUse() != want || len(entries) != 1 || entries[0].GetSnapshot().GetReadyToUse() != want {
			t.Errorf("the snapshot of %s is created as %v and listed as %v, want ready = %t", volume, created, entries, want)
		}
	}
	wantReady(slow, false)
	wantReady(other, true)
	must(t, os.Remove(file))
	wantReady(slow, true)
}
