package reference_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func TestCallLogHasEachCallAndNoSecret(t *testing.T) {
	d := start(t, reference.Config{CallLog: filepath.Join(t.TempDir(), "calls")})
	volume := d.mustCreate("volume", within([]string{"b", "c"}, "c"), func(req *csi.CreateVolumeRequest) {
		req.Secrets = map[string]string{"password": "marker"}
	})
	_, err := d.create("lost", fromSnapshot("gone"))
	wantCode(t, "restore of a missing snapshot", err, codes.NotFound)
	target := d.mustPublish(volume)

	log, err := os.ReadFile(d.config.CallLog)
	must(t, err)
	if strings.Contains(string(log), "marker") {
		t.Errorf("the log has a secret:\n%s", log)
	}
	var got []reference.Call
	for line := range strings.Lines(string(log)) {
		var call reference.Call
		must(t, json.Unmarshal([]byte(line), &call))
		got = append(got, call)
	}
	want := []reference.Call{
		{Method: "Probe", Node: "node-a", Code: "OK"},
		{Method: "CreateVolume", Node: "node-a", Name: "volume", VolumeID: volume, Requisite: []string{"b", "c"}, Preferred: []string{"c"}, Code: "OK"},
		{Method: "CreateVolume", Node: "node-a", Name: "lost", Source: "gone", Code: "NotFound"},
		{Method: "NodePublishVolume", Node: "node-a", VolumeID: volume, Path: target, Code: "OK"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("calls = %+v\nwant %+v", got, want)
	}
}

func TestWrongConfigIsNamed(t *testing.T) {
	// A config that is wrongly taken returns at once, with no error.
	ended, end := context.WithCancel(t.Context())
	end()
	for want, spoil := range map[string]func(*reference.Config){
		`"tcp://localhost:1"`: func(c *reference.Config) { c.Endpoint = "tcp://localhost:1" },
		"--root":              func(c *reference.Config) { c.Root = "" },
		"--node-id":           func(c *reference.Config) { c.NodeID = "" },
		"--zone":              func(c *reference.Config) { c.Zone = "" },
		`"no-snapshot"`:       func(c *reference.Config) { c.Quirks = []string{"no-snapshot"} },
		"mount table":         func(c *reference.Config) { c.MountTable = filepath.Join(c.Root, "missing", "mountinfo") },
		"needs --attach":      func(c *reference.Config) { c.Fence = true },
		"negative":            func(c *reference.Config) { c.RestoreDelay = -1 },
		"drop --fence":        func(c *reference.Config) { c.Attach, c.Fence, c.Quirks = true, true, []string{"shared-folders"} },
		`"Snapshot" is not a CSI method`: func(c *reference.Config) {
			c.Failures = []reference.Failure{{Method: "Snapshot", Code: codes.Internal, Calls: 1}}
		},
		"at least one call": func(c *reference.Config) {
			c.Failures = []reference.Failure{{Method: "Probe", Code: codes.Internal}}
		},
	} {
		config := reference.Config{Endpoint: "csi.sock", Root: t.TempDir(), NodeID: "node-a", Zone: "zone-a"}
		t.Chdir(config.Root)
		spoil(&config)
		if err := reference.Serve(ended, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Serve = %v, want an error that names %s", err, want)
		}
	}
}
