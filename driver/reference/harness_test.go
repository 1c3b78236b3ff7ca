package reference_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

const (
	megabyte     = 1 << 20
	singleNode   = csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER
	singleWriter = csi.VolumeCapability_AccessMode_SINGLE_NODE_SINGLE_WRITER
)

// driver is a client of one running driver.
type driver struct {
	csi.IdentityClient
	csi.ControllerClient
	csi.NodeClient
	t      *testing.T
	config reference.Config
}

// start serves config, by default as node-a in zone-a with a root of its own.
func start(t *testing.T, config reference.Config) *driver {
	t.Helper()
	sockets, err := os.MkdirTemp("/tmp", "reference") // t.TempDir may be too long for a socket
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(sockets)) })
	config.Endpoint = "unix://" + filepath.Join(sockets, "csi.sock")
	config.Root, config.NodeID, config.Zone = cmp.Or(config.Root, t.TempDir()), cmp.Or(config.NodeID, "node-a"), cmp.Or(config.Zone, "zone-a")

	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() {
		served <- reference.Serve(ctx, config)
		stop()
	}()
	t.Cleanup(func() {
		stop()
		must(t, <-served)
	})
	conn, err := grpc.NewClient(config.Endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: time.Millisecond, MaxDelay: time.Millisecond}, MinConnectTimeout: time.Minute}))
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close()) })
	d := &driver{csi.NewIdentityClient(conn), csi.NewControllerClient(conn), csi.NewNodeClient(conn), t, config}
	_, err = d.Probe(ctx, &csi.ProbeRequest{}, grpc.WaitForReady(true))
	must(t, err)
	return d
}

// eachWayToMount runs test with links, and with what the driver picks: bind mounts, as root.
func eachWayToMount(t *testing.T, test func(*testing.T, reference.Config)) {
	t.Run("own choice", func(t *testing.T) { test(t, reference.Config{}) })
	t.Run("mount table", func(t *testing.T) { test(t, reference.Config{MountTable: filepath.Join(t.TempDir(), "mountinfo")}) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, what string, err error, want codes.Code) {
	t.Helper()
	if status.Code(err) != want {
		t.Errorf("%s = %v, want %v", what, err, want)
	}
}

// capability is for a block volume if the driver offers them.
func (d *driver) capability(mode csi.VolumeCapability_AccessMode_Mode) *csi.VolumeCapability {
	capability := &csi.VolumeCapability{AccessMode: &csi.VolumeCapability_AccessMode{Mode: mode}}
	if d.config.Block {
		capability.AccessType = &csi.VolumeCapability_Block{Block: &csi.VolumeCapability_BlockVolume{}}
	} else {
		capability.AccessType = &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{}}
	}
	return capability
}

type option func(*csi.CreateVolumeRequest)

func sized(bytes int64) option {
	return func(req *csi.CreateVolumeRequest) { req.CapacityRange.RequiredBytes = bytes }
}

func fromSnapshot(id string) option {
	return func(req *csi.CreateVolumeRequest) {
		req.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: id}}}
	}
}

func fromVolume(id string) option {
	return func(req *csi.CreateVolumeRequest) {
		req.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Volume{Volume: &csi.VolumeContentSource_VolumeSource{VolumeId: id}}}
	}
}

func within(requisite []string, preferred ...string) option {
	topologies := func(zones []string) (all []*csi.Topology) {
		for _, zone := range zones {
			all = append(all, &csi.Topology{Segments: map[string]string{reference.ZoneKey: zone}})
		}
		return all
	}
	return func(req *csi.CreateVolumeRequest) {
		req.AccessibilityRequirements = &csi.TopologyRequirement{Requisite: topologies(requisite), Preferred: topologies(preferred)}
	}
}

func (d *driver) create(name string, options ...option) (*csi.Volume, error) {
	req := &csi.CreateVolumeRequest{
		Name:               name,
		CapacityRange:      &csi.CapacityRange{RequiredBytes: megabyte},
		VolumeCapabilities: []*csi.VolumeCapability{d.capability(singleNode)},
	}
	for _, apply := range options {
		apply(req)
	}
	reply, err := d.CreateVolume(d.t.Context(), req)
	return reply.GetVolume(), err
}

func (d *driver) mustCreate(name string, options ...option) string {
	d.t.Helper()
	volume, err := d.create(name, options...)
	must(d.t, err)
	return volume.GetVolumeId()
}

func (d *driver) mustDelete(volume string) {
	d.t.Helper()
	_, err := d.DeleteVolume(d.t.Context(), &csi.DeleteVolumeRequest{VolumeId: volume})
	must(d.t, err)
}

func (d *driver) snapshot(name, volume string) (*csi.Snapshot, error) {
	reply, err := d.CreateSnapshot(d.t.Context(), &csi.CreateSnapshotRequest{Name: name, SourceVolumeId: volume})
	return reply.GetSnapshot(), err
}

func (d *driver) mustSnapshot(name, volume string) string {
	d.t.Helper()
	snapshot, err := d.snapshot(name, volume)
	must(d.t, err)
	return snapshot.GetSnapshotId()
}

func (d *driver) mustDeleteSnapshot(snapshot string) {
	d.t.Helper()
	_, err := d.DeleteSnapshot(d.t.Context(), &csi.DeleteSnapshotRequest{SnapshotId: snapshot})
	must(d.t, err)
}

// publish uses a new target, and unpublishes it when the test ends.
func (d *driver) publish(volume string, mode csi.VolumeCapability_AccessMode_Mode) (string, error) {
	target := filepath.Join(d.t.TempDir(), "a target")
	d.t.Cleanup(func() { d.mustUnpublish(volume, target) })
	_, err := d.NodePublishVolume(d.t.Context(), &csi.NodePublishVolumeRequest{VolumeId: volume, TargetPath: target, VolumeCapability: d.capability(mode)})
	return target, err
}

func (d *driver) mustPublish(volume string) string {
	d.t.Helper()
	target, err := d.publish(volume, singleNode)
	must(d.t, err)
	return target
}

func (d *driver) mustUnpublish(volume, target string) {
	d.t.Helper()
	_, err := d.NodeUnpublishVolume(context.WithoutCancel(d.t.Context()), &csi.NodeUnpublishVolumeRequest{VolumeId: volume, TargetPath: target})
	must(d.t, err)
}

func write(t *testing.T, folder, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(folder, "file"), []byte(text), 0o644))
}

func wantText(t *testing.T, folder, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(folder, "file")); err != nil || string(got) != want {
		t.Errorf("file in %s = %q, %v; want %q", folder, got, err, want)
	}
}
