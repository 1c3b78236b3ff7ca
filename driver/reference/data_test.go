package reference_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func TestSnapshotKeepsItsMomentAndOutlivesItsVolume(t *testing.T) {
	eachWayToMount(t, func(t *testing.T, config reference.Config) {
		d := start(t, config)
		volume := d.mustCreate("original")
		target := d.mustPublish(volume)
		write(t, target, "before")
		must(t, os.Mkdir(filepath.Join(target, "private"), 0o700))
		must(t, os.Symlink("../file", filepath.Join(target, "private", "file")))
		snapshot := d.mustSnapshot("moment", volume)
		write(t, target, "after")
		d.mustUnpublish(volume, target)
		_, err := d.DeleteVolume(t.Context(), &csi.DeleteVolumeRequest{VolumeId: volume})
		must(t, err)

		restored := d.mustPublish(d.mustCreate("restored", fromSnapshot(snapshot)))
		wantText(t, restored, "before")
		write(t, restored, "changed")
		wantText(t, filepath.Join(restored, "private"), "changed")
		if info, err := os.Stat(filepath.Join(restored, "private")); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("restored folder = %v, %v; want mode 0700", info, err)
		}
		wantText(t, d.mustPublish(d.mustCreate("again", fromSnapshot(snapshot))), "before")
	})
}

func TestCloneIsACopyOfItsOwn(t *testing.T) {
	d := start(t, reference.Config{})
	volume := d.mustCreate("original")
	original := d.mustPublish(volume)
	write(t, original, "shared")
	clone := d.mustPublish(d.mustCreate("clone", fromVolume(volume)))
	wantText(t, clone, "shared")
	write(t, clone, "the clone's")
	wantText(t, original, "shared")
}

func TestSourceMustFit(t *testing.T) {
	d := start(t, reference.Config{})
	snapshot := d.mustSnapshot("moment", d.mustCreate("original"))
	_, err := d.create("small", fromSnapshot(snapshot), sized(megabyte-1))
	wantCode(t, "restore into a smaller volume", err, codes.OutOfRange)
	_, err = start(t, reference.Config{Root: d.config.Root, Block: true}).create("block", fromSnapshot(snapshot))
	wantCode(t, "restore of a folder into a block volume", err, codes.InvalidArgument)
	_, err = d.create("original", fromSnapshot(snapshot))
	wantCode(t, "restore into a name that was made empty", err, codes.AlreadyExists)
}

func TestBlockVolumeIsRestoredAndGrows(t *testing.T) {
	eachWayToMount(t, func(t *testing.T, config reference.Config) {
		config.Block = true
		d := start(t, config)
		open := func(target string) *os.File {
			device, err := os.OpenFile(target, os.O_RDWR|os.O_SYNC, 0)
			must(t, err)
			t.Cleanup(func() { must(t, device.Close()) })
			return device
		}
		const text, offset = "past a hole", megabyte / 2
		volume := d.mustCreate("original")
		_, err := open(d.mustPublish(volume)).WriteAt([]byte(text), offset)
		must(t, err)

		restored := d.mustCreate("restored", fromSnapshot(d.mustSnapshot("moment", volume)), sized(2*megabyte))
		target := d.mustPublish(restored)
		device := open(target)
		if got, err := io.ReadAll(io.NewSectionReader(device, offset, int64(len(text)))); err != nil || string(got) != text {
			t.Errorf("restored bytes = %q, %v; want %q", got, err, text)
		}
		wantSize := func(want int64) {
			t.Helper()
			if size, err := device.Seek(0, io.SeekEnd); err != nil || size != want {
				t.Errorf("size = %d, %v; want %d", size, err, want)
			}
		}
		wantSize(2 * megabyte)
		_, err = d.ControllerExpandVolume(t.Context(), &csi.ControllerExpandVolumeRequest{VolumeId: restored, CapacityRange: &csi.CapacityRange{RequiredBytes: 3 * megabyte}})
		must(t, err)
		_, err = d.NodeExpandVolume(t.Context(), &csi.NodeExpandVolumeRequest{VolumeId: restored, VolumePath: target})
		must(t, err)
		wantSize(3 * megabyte)
	})
}

func TestRacingControllersMakeOneVolumeOfAName(t *testing.T) {
	root := t.TempDir()
	controllers := []*driver{start(t, reference.Config{Root: root, Zone: "zone-a"}), start(t, reference.Config{Root: root, Zone: "zone-b"})}
	const names = 30
	for name := range names {
		var replies [2]string
		var racers sync.WaitGroup
		for i, d := range controllers {
			racers.Go(func() {
				volume, err := d.create(fmt.Sprint("volume-", name))
				wantCode(t, "racing create", err, codes.OK)
				replies[i] = fmt.Sprint(volume.GetVolumeId(), zonesOf(volume))
			})
		}
		racers.Wait()
		if replies[0] != replies[1] {
			t.Errorf("one name got two volumes: %q", replies)
		}
	}
	if list, err := controllers[0].ListVolumes(t.Context(), &csi.ListVolumesRequest{}); err != nil || len(list.GetEntries()) != names {
		t.Errorf("listed %d volumes, %v; want %d", len(list.GetEntries()), err, names)
	}
}

func TestFolderMadeByHandIsAVolume(t *testing.T) {
	d := start(t, reference.Config{})
	data := filepath.Join(d.config.Root, "volumes", "static", "data")
	must(t, os.MkdirAll(data, 0o755))
	write(t, data, "old")
	wantText(t, d.mustPublish("static"), "old")
}

func TestIDCannotLeaveTheVolumesFolder(t *testing.T) {
	d := start(t, reference.Config{})
	snapshot := d.mustSnapshot("moment", d.mustCreate("original"))
	_, err := d.publish("../snapshots/"+snapshot, singleNode)
	wantCode(t, "publish of a path", err, codes.NotFound)
	_, err = d.DeleteVolume(t.Context(), &csi.DeleteVolumeRequest{VolumeId: "../snapshots/" + snapshot})
	must(t, err)
	d.mustCreate("restored", fromSnapshot(snapshot))
}
