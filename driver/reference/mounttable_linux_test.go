package reference_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/moby/sys/mountinfo"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func TestMountTableReadsAsMountinfo(t *testing.T) {
	d := start(t, reference.Config{MountTable: filepath.Join(t.TempDir(), "mountinfo")})
	wantMounts := func(want ...string) {
		t.Helper()
		file, err := os.Open(d.config.MountTable)
		must(t, err)
		defer file.Close()
		mounts, err := mountinfo.GetMountsFromReader(file, nil)
		must(t, err)
		var got []string
		for _, mount := range mounts {
			got = append(got, mount.Mountpoint)
		}
		if !slices.Equal(got, want) || mounts[0].Optional != "shared:1" {
			t.Errorf("mounts = %q, want %q with a shared root", got, want)
		}
	}
	wantMounts("/")
	volume := d.mustCreate("volume")
	first, second := d.mustPublish(volume), d.mustPublish(volume)
	wantMounts("/", first, second)
	d.mustUnpublish(volume, first)
	wantMounts("/", second)
}
