package reference_test

import (
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func TestFailuresPassInOrderAndHaveNoEffect(t *testing.T) {
	var config reference.Config
	for _, text := range []string{"CreateSnapshot=PermissionDenied:2", "CreateSnapshot=Unavailable:1"} {
		failure, err := reference.ParseFailure(text)
		must(t, err)
		config.Failures = append(config.Failures, failure)
	}
	d := start(t, config)
	volume := d.mustCreate("volume")
	for _, want := range []codes.Code{codes.PermissionDenied, codes.PermissionDenied, codes.Unavailable} {
		_, err := d.snapshot("snapshot", volume)
		wantCode(t, "snapshot", err, want)
	}
	if listed, err := d.ListSnapshots(t.Context(), &csi.ListSnapshotsRequest{}); err != nil || len(listed.GetEntries()) > 0 {
		t.Errorf("snapshots after the failures = %v, %v; want none", listed, err)
	}
	d.mustSnapshot("snapshot", volume)
}

func TestWrongFailureIsRefused(t *testing.T) {
	for _, text := range []string{"", "Probe", "Probe=Unavailable", "Probe=Unavailable:often", "Probe=OK:1", "Probe=Busy:1"} {
		if failure, err := reference.ParseFailure(text); err == nil {
			t.Errorf("ParseFailure(%q) = %+v, want an error", text, failure)
		}
	}
}
