package reference_test

import (
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestLazyRestoreCannotBeUsedYetAndIsLostWithItsSnapshot(t *testing.T) {
	d := start(t, reference.Config{Attach: true, RestoreDelay: time.Hour})
	original := d.mustCreate("original")
	snapshot, other := d.mustSnapshot("snapshot", original), d.mustSnapshot("other", original)
	restored := d.mustCreate("restored", fromSnapshot(snapshot))

	wantRefused := func(want codes.Code) {
		t.Helper()
		wantCode(t, "attach", d.attach(restored), want)
		_, err := d.publish(restored, singleNode)
		wantCode(t, "publish", err, want)
		_, err = d.snapshot("of-restored", restored)
		wantCode(t, "snapshot", err, want)
		_, err = d.create("clone", fromVolume(restored))
		wantCode(t, "clone", err, want)
	}
	wantRefused(codes.Aborted)
	d.mustDeleteSnapshot(other)
	wantRefused(codes.Aborted)
	d.mustDeleteSnapshot(snapshot)
	wantRefused(codes.DataLoss)
	d.mustDelete(restored)
}

func TestFinishedLazyRestoreNeedsNoSnapshot(t *testing.T) {
	d := start(t, reference.Config{RestoreDelay: 50 * time.Millisecond})
	original := d.mustCreate("original")
	write(t, d.mustPublish(original), "data")
	snapshot := d.mustSnapshot("snapshot", original)
	restored := d.mustCreate("restored", fromSnapshot(snapshot))

	rig.Eventually(t, func() error {
		_, err := d.publish(restored, singleNode)
		return err
	})
	d.mustDeleteSnapshot(snapshot)
	wantText(t, d.mustPublish(restored), "data")
}
