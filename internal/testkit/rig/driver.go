package rig

import (
	"context"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

// ZoneKey is the scripted driver's topology key.
const ZoneKey = "topology.rig.example/zone"

// Answer stands in for one of the driver's methods. A nil reply with no error gives the usual one.
type Answer func(ctx context.Context, request proto.Message) (proto.Message, error)

// Driver says yes to everything, and remembers what it was asked.
type Driver struct {
	Name   string
	Socket string
	// Node is the mounts that this driver makes.
	Node *Node

	t      testing.TB
	stop   func()
	starts int

	mu       sync.Mutex
	answers  map[string]Answer
	requests map[string][]proto.Message
}

// StartDriver runs a driver until the test ends.
func StartDriver(t testing.TB, name string) *Driver {
	t.Helper()
	dir := Dir(t)
	d := &Driver{
		Name: name, Socket: filepath.Join(dir, "driver.sock"), Node: newNode(t, dir, name), t: t,
		answers: map[string]Answer{}, requests: map[string][]proto.Message{},
	}
	d.Start()
	t.Cleanup(d.Stop)
	return d
}

// Start begins a new run of a stopped driver.
func (d *Driver) Start() {
	server := grpc.NewServer(grpc.UnaryInterceptor(d.intercept))
	csi.RegisterIdentityServer(server, csi.UnimplementedIdentityServer{})
	csi.RegisterControllerServer(server, csi.UnimplementedControllerServer{})
	csi.RegisterNodeServer(server, csi.UnimplementedNodeServer{})
	listener := Must(net.Listen("unix", d.Socket))(d.t)
	d.starts++ // a file's time may be too coarse to tell two quick starts apart
	OK(d.t, os.Chtimes(d.Socket, time.Time{}, time.Unix(int64(d.starts), 0)))
	go func() { _ = server.Serve(listener) }()
	d.stop = func() {
		server.Stop()
		_ = listener.Close() // in case Serve had not begun
	}
}

// Stop ends the driver and its calls. Its mounts stay.
func (d *Driver) Stop() { d.stop() }

// On sets the answer for a method, named as in "NodePublishVolume". nil restores the usual one.
func (d *Driver) On(method string, answer Answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers[method] = answer
}

// Fail makes a method return err.
func (d *Driver) Fail(method string, err error) {
	d.On(method, func(context.Context, proto.Message) (proto.Message, error) { return nil, err })
}

// Stall keeps the next call of a method in the driver. entered closes when it has arrived, and
// finish lets it go on with the usual answer.
func (d *Driver) Stall(method string) (entered <-chan struct{}, finish func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	d.On(method, func(ctx context.Context, _ proto.Message) (proto.Message, error) {
		d.On(method, nil)
		close(arrived)
		select {
		case <-released:
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	return arrived, func() { close(released) }
}

// Requests is what a method has been asked so far.
func (d *Driver) Requests(method string) []proto.Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.requests[method])
}

// LastCreate is the latest CreateVolume request to reach the driver, or nil.
func (d *Driver) LastCreate() *csi.CreateVolumeRequest {
	requests := d.Requests("CreateVolume")
	if len(requests) == 0 {
		return nil
	}
	request, _ := requests[len(requests)-1].(*csi.CreateVolumeRequest)
	return request
}

func (d *Driver) intercept(ctx context.Context, message any, info *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
	method := path.Base(info.FullMethod)
	request, _ := message.(proto.Message)
	d.mu.Lock()
	d.requests[method] = append(d.requests[method], request)
	answer := d.answers[method]
	d.mu.Unlock()
	if answer != nil {
		if reply, err := answer(ctx, request); reply != nil || err != nil {
			return reply, err
		}
	}
	return d.usual(request)
}

func (d *Driver) usual(request proto.Message) (proto.Message, error) {
	switch r := request.(type) {
	case *csi.GetPluginInfoRequest:
		return &csi.GetPluginInfoResponse{Name: d.Name, VendorVersion: "1"}, nil
	case *csi.GetPluginCapabilitiesRequest:
		service := &csi.PluginCapability_Service{Type: csi.PluginCapability_Service_VOLUME_ACCESSIBILITY_CONSTRAINTS}
		return &csi.GetPluginCapabilitiesResponse{Capabilities: []*csi.PluginCapability{{Type: &csi.PluginCapability_Service_{Service: service}}}}, nil
	case *csi.ControllerGetCapabilitiesRequest:
		rpc := &csi.ControllerServiceCapability_RPC{Type: csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT}
		return &csi.ControllerGetCapabilitiesResponse{Capabilities: []*csi.ControllerServiceCapability{{Type: &csi.ControllerServiceCapability_Rpc{Rpc: rpc}}}}, nil
	case *csi.CreateVolumeRequest:
		volume := &csi.Volume{VolumeId: "id-" + r.GetName(), CapacityBytes: r.GetCapacityRange().GetRequiredBytes(), ContentSource: r.GetVolumeContentSource()}
		preferred := r.GetAccessibilityRequirements().GetPreferred()
		volume.AccessibleTopology = preferred[:min(1, len(preferred))]
		return &csi.CreateVolumeResponse{Volume: volume}, nil
	case *csi.NodePublishVolumeRequest:
		return &emptypb.Empty{}, d.Node.Mount(r.GetVolumeId(), r.GetTargetPath())
	case *csi.NodeUnpublishVolumeRequest:
		return &emptypb.Empty{}, d.Node.Unmount(r.GetTargetPath())
	}
	return &emptypb.Empty{}, nil // on the wire, an empty reply of any type
}
