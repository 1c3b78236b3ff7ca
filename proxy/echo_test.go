package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/csi-ordinal/csi-ordinal/driver"
	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/proxy"
)

// The three ways through the forwarder.
var methods = map[string]string{
	"unknown": "/vendor.Modify/Change",
	"known":   csi.Node_NodeGetVolumeStats_FullMethodName,
	"hooked":  csi.Node_NodePublishVolume_FullMethodName,
}

// serveRaw runs a driver that has every method and sees only bytes.
func serveRaw(t *testing.T, socket string, handle func(grpc.ServerStream) error) (stop func()) {
	t.Helper()
	server := grpc.NewServer(grpc.ForceServerCodecV2(wire.Codec{}), grpc.MaxRecvMsgSize(2*wire.MaxMessage),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error { return handle(stream) }))
	listener := rig.Must(net.Listen("unix", socket))(t)
	go func() { _ = server.Serve(listener) }()
	stop = func() {
		server.Stop()
		_ = listener.Close()
	}
	t.Cleanup(stop)
	return stop
}

func echo(stream grpc.ServerStream) error {
	for {
		var frame wire.Frame
		if err := stream.RecvMsg(&frame); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := stream.SendMsg(&frame); err != nil {
			return err
		}
	}
}

type sockets struct{ bare, wrapped string }

func newSockets(t *testing.T) sockets {
	dir := rig.Dir(t)
	return sockets{bare: filepath.Join(dir, "driver.sock"), wrapped: filepath.Join(dir, "proxy.sock")}
}

// forward runs the forwarder with a hook that decodes NodePublishVolume and changes nothing.
func (s sockets) forward(t *testing.T, hooks ...proxy.Hook) (stop func()) {
	t.Helper()
	d := rig.Must(driver.New(s.bare))(t)
	hooks = append(hooks, proxy.On(methods["hooked"], func(ctx context.Context, request *csi.NodePublishVolumeRequest,
		forward func(context.Context, *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error),
	) (*csi.NodePublishVolumeResponse, error) {
		return forward(ctx, request)
	}))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := proxy.Serve(ctx, "unix://"+s.wrapped, proxy.Config{Driver: d, Hooks: hooks}); err != nil {
			t.Error(err)
		}
		_ = d.Close()
	}()
	stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	rig.Eventually(t, func() error { return rig.Accepts(s.wrapped) })
	return stop
}

func wrap(t *testing.T, handle func(grpc.ServerStream) error) sockets {
	s := newSockets(t)
	serveRaw(t, s.bare, handle)
	s.forward(t)
	return s
}

// seen is all that a caller can learn from one call.
type seen struct {
	Header, Trailer metadata.MD
	Replies         []wire.Frame
	Status          string
}

func open(ctx context.Context, conn *grpc.ClientConn, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	return conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method,
		append(options, grpc.ForceCodecV2(wire.Codec{}), grpc.MaxCallRecvMsgSize(2*wire.MaxMessage))...)
}

func call(ctx context.Context, conn *grpc.ClientConn, method string, request wire.Frame, options ...grpc.CallOption) (s seen, err error) {
	stream, err := open(ctx, conn, method, options...)
	if err != nil {
		return s, err
	}
	_ = stream.SendMsg(&request) // the status tells
	_ = stream.CloseSend()
	s.Header, _ = stream.Header()
	for err == nil {
		var reply wire.Frame
		if err = stream.RecvMsg(&reply); err == nil {
			s.Replies = append(s.Replies, reply)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(status.Convert(err).Proto())
	s.Trailer, s.Status = stream.Trailer(), fmt.Sprintf("%q", encoded)
	return s, err
}
