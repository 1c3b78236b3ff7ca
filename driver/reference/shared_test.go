package reference_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func inSubDir(subDir string) option {
	return func(req *csi.CreateVolumeRequest) { req.Parameters = map[string]string{"subDir": subDir} }
}

func TestVolumeInASharedFolderOverwritesAndDeletesAnothersFiles(t *testing.T) {
	eachWayToMount(t, func(t *testing.T, config reference.Config) {
		config.Quirks = []string{"shared-folders"}
		d := start(t, config)
		live := d.mustCreate("live", inSubDir("myapp"))
		target, apart := d.mustPublish(live), d.mustPublish(d.mustCreate("apart", inSubDir("other")))
		write(t, target, "old")
		write(t, apart, "apart")
		snapshot := d.mustSnapshot("snapshot", live)
		write(t, target, "new")
		must(t, os.WriteFile(filepath.Join(target, "later"), nil, 0o644))

		wantText(t, d.mustPublish(d.mustCreate("empty", inSubDir("myapp"))), "new")
		restored := d.mustCreate("restored", inSubDir("myapp"), fromSnapshot(snapshot))
		if restored == live {
			t.Errorf("both volumes have the ID %s", live)
		}
		wantText(t, target, "old")
		_, err := os.Stat(filepath.Join(target, "later"))
		must(t, err)

		d.mustDelete(restored)
		if left, _ := os.ReadDir(target); len(left) > 0 {
			t.Errorf("the live volume still has %v", left)
		}
		_, err = d.publish(live, singleNode)
		wantCode(t, "publish of a deleted folder", err, codes.NotFound)
		wantText(t, apart, "apart")
		wantText(t, d.mustPublish(d.mustCreate("no-subdir", fromSnapshot(snapshot))), "old")
	})
}

func TestSubDirIsIgnoredWithoutTheQuirk(t *testing.T) {
	d := start(t, reference.Config{})
	first, second := d.mustPublish(d.mustCreate("a", inSubDir("myapp"))), d.mustPublish(d.mustCreate("b", inSubDir("myapp")))
	write(t, first, "a")
	write(t, second, "b")
	wantText(t, first, "a")
}

func TestVolumeContextShowsTheSubDirWithItsTemplatesFilledIn(t *testing.T) {
	const subDir = "${pvc.metadata.namespace}/${pvc.metadata.name}-${pv.metadata.name}"
	d := start(t, reference.Config{Quirks: []string{"shared-folders"}})
	for want, parameters := range map[string]map[string]string{
		"":     nil,
		subDir: {"subDir": subDir},
		"apps/data-pvc-1": {
			"subDir":                           subDir,
			"csi.storage.k8s.io/pvc/namespace": "apps",
			"csi.storage.k8s.io/pvc/name":      "data",
			"csi.storage.k8s.io/pv/name":       "pvc-1",
		},
	} {
		volume, err := d.create("in "+want, func(req *csi.CreateVolumeRequest) { req.Parameters = parameters })
		if got := volume.GetVolumeContext()["subDir"]; err != nil || got != want {
			t.Errorf("subDir in the context = %q, %v; want %q", got, err, want)
		}
	}
}

func TestWrongSubDirIsRefused(t *testing.T) {
	d := start(t, reference.Config{Quirks: []string{"shared-folders"}})
	for _, subDir := range []string{".", "a/..", "../volumes", filepath.Join(t.TempDir(), "absolute")} {
		_, err := d.create("volume", inSubDir(subDir))
		wantCode(t, "subDir "+subDir, err, codes.InvalidArgument)
	}
	d.mustCreate("volume", inSubDir("a"))
	_, err := d.create("volume", inSubDir("b"))
	wantCode(t, "a repeat with another subDir", err, codes.AlreadyExists)
	_, err = start(t, reference.Config{Block: true, Quirks: d.config.Quirks}).create("volume", inSubDir("a"))
	wantCode(t, "a block volume", err, codes.InvalidArgument)
}

func TestHiddenFolderIsSharedButNotShown(t *testing.T) {
	eachWayToMount(t, func(t *testing.T, config reference.Config) {
		config.Quirks = []string{"shared-folders", "hidden-folders"}
		d := start(t, config)
		write(t, d.mustPublish(d.mustCreate("live", inSubDir("myapp"))), "live")
		second, err := d.create("second", inSubDir("myapp"))
		must(t, err)
		if context := second.GetVolumeContext(); len(context) > 0 {
			t.Errorf("the volume's context is %v", context)
		}
		wantText(t, d.mustPublish(second.GetVolumeId()), "live")
	})
}
