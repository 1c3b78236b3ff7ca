package reference_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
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

func TestSlowSnapshotIsCutAtOnceAndReadyAfterItsDelay(t *testing.T) {
	const delay = 100 * time.Millisecond
	d := start(t, reference.Config{SnapshotDelay: delay})
	volume := d.mustCreate("volume")
	target := d.mustPublish(volume)
	write(t, target, "at the cut")
	began := time.Now()
	id := d.mustSnapshot("snapshot", volume)
	write(t, target, "during the upload")

	rig.Eventually(t, func() error {
		snapshot, err := d.snapshot("snapshot", volume)
		if err == nil && !snapshot.GetReadyToUse() {
			return errors.New("the snapshot is not ready")
		}
		return err
	})
	if took := time.Since(began); took < delay {
		t.Errorf("the snapshot was ready after %s, want at least %s", took, delay)
	}
	wantText(t, d.mustPublish(d.mustCreate("restored", fromSnapshot(id))), "at the cut")
}

func TestSnapshotsGoWithTheirVolumeOnlyByTheQuirk(t *testing.T) {
	for want, quirks := range map[codes.Code][]string{codes.OK: nil, codes.NotFound: {"dependent-snapshots"}} {
		d := start(t, reference.Config{Quirks: quirks})
		volume := d.mustCreate("volume")
		snapshots := []string{d.mustSnapshot("first", volume), d.mustSnapshot("second", volume)}
		ofOther := d.mustSnapshot("of-other", d.mustCreate("other"))
		d.mustDelete(volume)

		for _, snapshot := range snapshots {
			_, err := d.create("from-"+snapshot, fromSnapshot(snapshot))
			wantCode(t, fmt.Sprint("restore with the quirks ", quirks), err, want)
		}
		d.mustCreate("from-other", fromSnapshot(ofOther))
	}
}

func TestVolumeHasAtMostMaxSnapshots(t *testing.T) {
	d := start(t, reference.Config{MaxSnapshots: 2})
	volume := d.mustCreate("volume")
	first := d.mustSnapshot("first", volume)
	d.mustSnapshot("second", volume)
	_, err := d.snapshot("third", volume)
	wantCode(t, "a snapshot over the limit", err, codes.FailedPrecondition)

	d.mustSnapshot("second", volume) // a repeat is not one more
	d.mustSnapshot("of-other", d.mustCreate("other"))
	d.mustDeleteSnapshot(first)
	d.mustSnapshot("third", volume)
}

func TestDeletingASnapshotDoesNotEndTheInterval(t *testing.T) {
	d := start(t, reference.Config{SnapshotInterval: time.Hour})
	volume := d.mustCreate("volume")
	first := d.mustSnapshot("first", volume)
	d.mustSnapshot("first", volume) // a repeat is not one more
	d.mustSnapshot("of-other", d.mustCreate("other"))
	d.mustDeleteSnapshot(first)
	_, err := d.snapshot("second", volume)
	wantCode(t, "a snapshot within the interval", err, codes.Internal)

	sooner := start(t, reference.Config{Root: d.config.Root, SnapshotInterval: 10 * time.Millisecond})
	rig.Eventually(t, func() error {
		_, err := sooner.snapshot("second", volume)
		return err
	})
}
