package reference_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func TestSecondNodeIsAdmittedInEveryMode(t *testing.T) {
	a := start(t, reference.Config{})
	b := start(t, reference.Config{Root: a.config.Root, NodeID: "node-b", Zone: "zone-b"})
	for number, name := range csi.VolumeCapability_AccessMode_Mode_name {
		mode := csi.VolumeCapability_AccessMode_Mode(number)
		if mode == csi.VolumeCapability_AccessMode_UNKNOWN {
			continue
		}
		volume := a.mustCreate(name)
		write(t, filepath.Join(a.config.Root, "volumes", volume, "data"), name)
		for _, node := range []*driver{a, b} {
			target, err := node.publish(volume, mode)
			must(t, err)
			wantText(t, target, name)
		}
	}
}

func TestSingleWriterIsFreeAfterAReboot(t *testing.T) {
	d := start(t, reference.Config{MountTable: filepath.Join(t.TempDir(), "mountinfo")})
	volume := d.mustCreate("volume")
	_, err := d.publish(volume, singleWriter)
	must(t, err)
	_, err = start(t, d.config).publish(volume, singleWriter)
	wantCode(t, "second target after a restart of the driver", err, codes.FailedPrecondition)
	must(t, os.Truncate(d.config.MountTable, 0))
	_, err = d.publish(volume, singleWriter)
	wantCode(t, "second target after a reboot", err, codes.OK)
}

func TestUndoLeavesTheDataAndTheStagingFolder(t *testing.T) {
	eachWayToMount(t, func(t *testing.T, config reference.Config) {
		config.Stage = true
		d := start(t, config)
		volume, staging := d.mustCreate("volume"), t.TempDir()
		unstage := func() {
			_, err := d.NodeUnstageVolume(context.WithoutCancel(t.Context()), &csi.NodeUnstageVolumeRequest{VolumeId: volume, StagingTargetPath: staging})
			must(t, err)
		}
		t.Cleanup(unstage)
		_, err := d.NodeStageVolume(t.Context(), &csi.NodeStageVolumeRequest{VolumeId: volume, StagingTargetPath: staging, VolumeCapability: d.capability(singleNode)})
		must(t, err)
		target := d.mustPublish(volume)
		write(t, target, "kept")
		wantText(t, staging, "kept")

		d.mustUnpublish("another volume", target)
		wantText(t, target, "kept")
		d.mustUnpublish(volume, target)
		unstage()
		if _, err := os.Lstat(target); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("target after unpublish: %v, want it gone", err)
		}
		if entries, err := os.ReadDir(staging); err != nil || len(entries) > 0 {
			t.Errorf("staging folder after unstage = %v, %v; want it empty", entries, err)
		}
		wantText(t, d.mustPublish(volume), "kept")
	})
}

func TestInlineVolumeLivesAsLongAsItsTarget(t *testing.T) {
	d := start(t, reference.Config{})
	const volume = "csi-0123abcd"
	target := d.mustPublish(volume)
	write(t, target, "scratch")
	data := filepath.Join(d.config.Root, "volumes", volume, "data")
	wantText(t, data, "scratch")
	d.mustUnpublish(volume, target)
	if _, err := os.Stat(data); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("data after unpublish: %v, want it gone", err)
	}
}
