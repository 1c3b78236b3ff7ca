package reference_test

import (
	"slices"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func zonesOf(volume *csi.Volume) (zones []string) {
	for _, topology := range volume.GetAccessibleTopology() {
		zones = append(zones, topology.GetSegments()[reference.ZoneKey])
	}
	return zones
}

func TestVolumeLandsInFirstPreferredThenRequisiteZone(t *testing.T) {
	regional := func(req *csi.CreateVolumeRequest) { req.Parameters = map[string]string{"replication-type": "regional"} }
	all := []string{"b", "c", "d"}
	for _, test := range []struct {
		name    string
		quirks  []string
		options []option
		want    []string
		code    codes.Code
	}{
		{name: "nothing asked", want: []string{"zone-a"}},
		{name: "requisite", options: []option{within(all)}, want: []string{"b"}},
		{name: "preferred", options: []option{within(all, "d", "c")}, want: []string{"d"}},
		{name: "regional", options: []option{regional, within(all, "d")}, want: []string{"d", "b"}},
		{name: "regional in one zone", options: []option{regional, within([]string{"b"}, "b")}, code: codes.InvalidArgument},
		{name: "ignore-topology", quirks: []string{"ignore-topology"}, options: []option{within(all, "d")}, want: []string{"zone-a"}},
		{name: "no-topology", quirks: []string{"no-topology"}, options: []option{within(all, "d")}},
	} {
		t.Run(test.name, func(t *testing.T) {
			volume, err := start(t, reference.Config{Quirks: test.quirks}).create("volume", test.options...)
			wantCode(t, "create", err, test.code)
			if got := zonesOf(volume); !slices.Equal(got, test.want) {
				t.Errorf("zones = %q, want %q", got, test.want)
			}
		})
	}
}

func TestSnapshotReachesOtherZonesUnlessZonal(t *testing.T) {
	d := start(t, reference.Config{})
	snapshot := d.mustSnapshot("moment", d.mustCreate("original", within([]string{"b"})))
	if volume, err := d.create("far", fromSnapshot(snapshot), within([]string{"c"})); err != nil || !slices.Equal(zonesOf(volume), []string{"c"}) {
		t.Errorf("restore in another zone = %v, %v; want it in c", volume, err)
	}
	zonal := start(t, reference.Config{Root: d.config.Root, Quirks: []string{"zonal-snapshots"}})
	_, err := zonal.create("refused", fromSnapshot(snapshot), within([]string{"b", "c"}, "c"))
	wantCode(t, "zonal restore in another zone", err, codes.InvalidArgument)
	zonal.mustCreate("near", fromSnapshot(snapshot), within([]string{"b", "c"}, "b"))
}

func TestRetryRepeatsSourceAndZoneUnlessBare(t *testing.T) {
	for _, quirks := range [][]string{nil, {"bare-retry"}} {
		d := start(t, reference.Config{Quirks: quirks})
		snapshot := d.mustSnapshot("moment", d.mustCreate("original"))
		for _, wantBare := range []bool{false, quirks != nil} {
			volume, err := d.create("restored", fromSnapshot(snapshot))
			if err != nil || (volume.GetContentSource() == nil) != wantBare || (zonesOf(volume) == nil) != wantBare {
				t.Errorf("with quirks %q, create = %v, %v; want bare %t", quirks, volume, err, wantBare)
			}
		}
	}
}

func TestDriverWithoutSnapshotsIgnoresASource(t *testing.T) {
	d := start(t, reference.Config{Quirks: []string{"no-snapshots"}})
	volume, err := d.create("restored", fromSnapshot("any"))
	if err != nil || volume.GetContentSource() != nil {
		t.Errorf("create = %v, %v; want a volume with no source", volume, err)
	}
	reply, err := d.ControllerGetCapabilities(t.Context(), &csi.ControllerGetCapabilitiesRequest{})
	must(t, err)
	for _, capability := range reply.GetCapabilities() {
		if capability.GetRpc().GetType() == csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT {
			t.Error("snapshots are offered")
		}
	}
}
