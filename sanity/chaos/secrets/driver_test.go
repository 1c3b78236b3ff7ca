package secrets

import (
	"net"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// indiscreet is a driver that serves every CSI method, and puts markers in all that it says.
type indiscreet struct {
	socket string
	server *grpc.Server

	mu sync.Mutex
	// heard has the requests and the metadata of each method.
	heard map[string]string
	// failure is the code for every call but those for capabilities, and blind is the one for those.
	failure, blind codes.Code
	// careless ignores a request's source.
	careless bool
}

func startDriver(t *testing.T) *indiscreet {
	d := &indiscreet{socket: filepath.Join(rig.Dir(t), "driver.sock"), heard: map[string]string{}}
	d.server = grpc.NewServer(grpc.UnknownServiceHandler(d.serve))
	listener := rig.Must(net.Listen("unix", d.socket))(t)
	go func() { _ = d.server.Serve(listener) }()
	t.Cleanup(d.server.Stop)
	return d
}

func (d *indiscreet) change(edit func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit()
}

func fullName(method protoreflect.MethodDescriptor) string {
	return "/" + string(method.Parent().FullName()) + "/" + string(method.Name())
}

func newMessage(descriptor protoreflect.MessageDescriptor) proto.Message {
	kind, _ := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName()) // the spec registers all of its own
	return kind.New().Interface()
}

func secretMetadata(of string) metadata.MD {
	return metadata.Pairs("authorization", marker(of), "token-bin", marker(of+"-bin"))
}

// text has all of a message's strings.
func text(message proto.Message) string {
	bytes, _ := proto.Marshal(message) // it has just been decoded
	return strings.ToValidUTF8(string(bytes), "?")
}

func (d *indiscreet) serve(_ any, stream grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(stream)
	var request, reply proto.Message
	for _, method := range methods() {
		if fullName(method) == name {
			request, reply = newMessage(method.Input()), newMessage(method.Output())
		}
	}
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	_ = stream.SetHeader(secretMetadata("header"))
	stream.SetTrailer(secretMetadata("trailer"))
	md, _ := metadata.FromIncomingContext(stream.Context())

	d.mu.Lock()
	defer d.mu.Unlock()
	d.heard[name] += text(request) + strings.Join(append(md["authorization"], md["token-bin"]...), " ")
	code := d.failure
	if strings.HasSuffix(name, "GetCapabilities") || path.Base(name) == "GetPluginCapabilities" {
		code = d.blind
	}
	if code != codes.OK {
		failure, err := status.Newf(code, "cannot log in with %s for %v", marker("error"), request).WithDetails(protoadapt.MessageV1Of(request))
		if err != nil {
			return err
		}
		return failure.Err()
	}
	d.fill(request, reply)
	plant(reply.ProtoReflect())
	return stream.SendMsg(reply)
}

// fill gives a reply what the proxy reads of it. Every volume lands in the zone "elsewhere".
func (d *indiscreet) fill(request, reply proto.Message) {
	switch reply := reply.(type) {
	case *csi.GetPluginInfoResponse:
		reply.Name = rig.DriverName
	case *csi.ControllerGetCapabilitiesResponse:
		rpc := &csi.ControllerServiceCapability_RPC{Type: csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT}
		reply.Capabilities = []*csi.ControllerServiceCapability{{Type: &csi.ControllerServiceCapability_Rpc{Rpc: rpc}}}
	case *csi.CreateVolumeResponse:
		asked, _ := request.(*csi.CreateVolumeRequest)
		reply.Volume = &csi.Volume{VolumeId: asked.GetName(), AccessibleTopology: []*csi.Topology{{Segments: map[string]string{rig.ZoneKey: "elsewhere"}}}}
		if !d.careless {
			reply.Volume.ContentSource = asked.GetVolumeContentSource()
		}
	}
}
