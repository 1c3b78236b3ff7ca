package rig

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"

	"github.com/csi-ordinal/csi-ordinal/internal/sidecar"
)

// Proxy is a running ordinal-proxy, and a client of it.
type Proxy struct {
	*Running
	Caller
	Driver *Driver
	Socket string
	args   []string
}

// StartProxy wraps d. Unless args say otherwise, a refused call does not wait and the ledger may be slow.
func StartProxy(t testing.TB, d *Driver, args ...string) *Proxy {
	t.Helper()
	p := &Proxy{Driver: d, Socket: filepath.Join(Dir(t), "proxy.sock")}
	p.args = slices.Concat([]string{
		"--listen=unix://" + p.Socket, "--csi-address=" + d.Socket, "--mount-table=" + d.Node.MountTable,
		"--hold-wait=0", "--ledger-timeout=1m", "--drain-timeout=0",
	}, args)
	p.start(t)
	return p
}

func (p *Proxy) start(t testing.TB) {
	t.Helper()
	p.Running = Run(t, &sidecar.Options{}, p.args...)
	p.Await(func() error { return Accepts(p.Socket) })
	p.Caller = Call(t.Context(), Dial(t, p.Socket))
}

// Restart gives a proxy that remembers nothing, with more flags if there are any.
func (p *Proxy) Restart(args ...string) {
	p.t.Helper()
	p.Stop()
	p.args = append(p.args, args...)
	p.start(p.t)
}

// Caller makes the calls of kubelet and the sidecars, for a ReadWriteOnce file system unless changed.
type Caller struct {
	Conn       *grpc.ClientConn
	ctx        context.Context
	capability *csi.VolumeCapability
}

// Call returns a caller whose calls end with ctx.
func Call(ctx context.Context, conn *grpc.ClientConn) Caller {
	return Caller{Conn: conn, ctx: ctx}.As(csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER, false)
}

// As changes the access mode and type.
func (c Caller) As(mode csi.VolumeCapability_AccessMode_Mode, block bool) Caller {
	c.capability = Capability(mode, block)
	return c
}

// Until changes the context.
func (c Caller) Until(ctx context.Context) Caller {
	c.ctx = ctx
	return c
}

// Capability is a volume capability with nothing else set.
func Capability(mode csi.VolumeCapability_AccessMode_Mode, block bool) *csi.VolumeCapability {
	capability := &csi.VolumeCapability{
		AccessMode: &csi.VolumeCapability_AccessMode{Mode: mode},
		AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{}},
	}
	if block {
		capability.AccessType = &csi.VolumeCapability_Block{Block: &csi.VolumeCapability_BlockVolume{}}
	}
	return capability
}

func outcome[T any](_ T, err error) error { return err }

// Stage is NodeStageVolume.
func (c Caller) Stage(volume, path string) error {
	return outcome(csi.NewNodeClient(c.Conn).NodeStageVolume(c.ctx, &csi.NodeStageVolumeRequest{VolumeId: volume, StagingTargetPath: path, VolumeCapability: c.capability}))
}

// Unstage is NodeUnstageVolume.
func (c Caller) Unstage(volume, path string) error {
	return outcome(csi.NewNodeClient(c.Conn).NodeUnstageVolume(c.ctx, &csi.NodeUnstageVolumeRequest{VolumeId: volume, StagingTargetPath: path}))
}

// Publish is NodePublishVolume.
func (c Caller) Publish(volume, path string) error {
	return outcome(csi.NewNodeClient(c.Conn).NodePublishVolume(c.ctx, &csi.NodePublishVolumeRequest{VolumeId: volume, TargetPath: path, VolumeCapability: c.capability}))
}

// Unpublish is NodeUnpublishVolume.
func (c Caller) Unpublish(volume, path string) error {
	return outcome(csi.NewNodeClient(c.Conn).NodeUnpublishVolume(c.ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: volume, TargetPath: path}))
}

// Attach is ControllerPublishVolume.
func (c Caller) Attach(volume, nodeID string) error {
	return outcome(csi.NewControllerClient(c.Conn).ControllerPublishVolume(c.ctx, &csi.ControllerPublishVolumeRequest{VolumeId: volume, NodeId: nodeID, VolumeCapability: c.capability}))
}

// Detach is ControllerUnpublishVolume.
func (c Caller) Detach(volume, nodeID string) error {
	return outcome(csi.NewControllerClient(c.Conn).ControllerUnpublishVolume(c.ctx, &csi.ControllerUnpublishVolumeRequest{VolumeId: volume, NodeId: nodeID}))
}

// Create is CreateVolume.
func (c Caller) Create(request *csi.CreateVolumeRequest) error {
	return outcome(csi.NewControllerClient(c.Conn).CreateVolume(c.ctx, request))
}

// Delete is DeleteVolume.
func (c Caller) Delete(volume string) error {
	return outcome(csi.NewControllerClient(c.Conn).DeleteVolume(c.ctx, &csi.DeleteVolumeRequest{VolumeId: volume}))
}

// Probe is Probe.
func (c Caller) Probe() error {
	return outcome(csi.NewIdentityClient(c.Conn).Probe(c.ctx, &csi.ProbeRequest{}))
}
