package proxy

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
)

// outgoing gives ctx the caller's metadata, and returns the options that repeat the caller's content type.
// gRPC itself leaves out what belongs to one connection, such as :authority.
func outgoing(ctx context.Context) (context.Context, []grpc.CallOption) {
	md, _ := metadata.FromIncomingContext(ctx)
	delete(md, "grpc-accept-encoding") // it is the proxy that has to read the reply
	options := []grpc.CallOption{grpc.ForceCodecV2(wire.Codec{})}
	if types := md["content-type"]; len(types) > 0 {
		if subtype, ok := strings.CutPrefix(types[0], "application/grpc+"); ok {
			options = append(options, grpc.CallContentSubtype(subtype))
		}
	}
	return metadata.NewOutgoingContext(ctx, md), options
}

func (f *forwarder) forwardUnary(caller grpc.ServerStream, method string, hooks []Hook) error {
	var request wire.Frame
	if err := caller.RecvMsg(&request); errors.Is(err, io.EOF) {
		return status.Error(codes.Internal, "the call ended without a request")
	} else if err != nil {
		return err
	}
	call := unary(func(ctx context.Context, request wire.Frame) (wire.Frame, error) {
		var reply wire.Frame
		var header, trailer metadata.MD
		ctx, options := outgoing(ctx)
		err := f.Driver.Conn(ctx).Invoke(ctx, method, &request, &reply, append(options, grpc.Header(&header), grpc.Trailer(&trailer))...)
		_ = caller.SetHeader(header) // fails only once the caller has gone
		caller.SetTrailer(trailer)
		// Any answer has a content type, in its header or its trailer. The connection's state lags behind its calls.
		if method == csi.Identity_Probe_FullMethodName && status.Code(err) == codes.Unavailable && len(header)+len(trailer) == 0 {
			return notReady()
		}
		return reply, err
	})
	for _, hook := range slices.Backward(hooks) {
		call = hook.wrap(call)
	}
	reply, err := call(caller.Context(), request)
	if err != nil {
		return err
	}
	return caller.SendMsg(&reply)
}

// notReady is the reply to a Probe that the driver did not answer. The upstream sidecars wait on that, but exit on Unavailable.
func notReady() (wire.Frame, error) {
	return proto.Marshal(&csi.ProbeResponse{Ready: wrapperspb.Bool(false)})
}

// forwardStream serves every method whose shape is unknown: on the wire, any call is a pair of streams.
func (f *forwarder) forwardStream(caller grpc.ServerStream, method string) error {
	ctx, cancel := context.WithCancel(caller.Context())
	defer cancel()
	ctx, options := outgoing(ctx)
	driver, err := f.Driver.Conn(ctx).NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method, options...)
	if err != nil {
		return err
	}
	go copyRequests(caller, driver)
	return copyReplies(driver, caller)
}

// copyRequests returns no error: gRPC ends the caller's stream when a read fails, and a failed
// write shows as the driver's status in copyReplies.
func copyRequests(caller grpc.ServerStream, driver grpc.ClientStream) {
	for {
		var request wire.Frame
		err := caller.RecvMsg(&request)
		if errors.Is(err, io.EOF) {
			_ = driver.CloseSend()
		}
		if err != nil || driver.SendMsg(&request) != nil {
			return
		}
	}
}

func copyReplies(driver grpc.ClientStream, caller grpc.ServerStream) error {
	// A driver that fails at once sends no headers, and then neither does the proxy.
	if header, _ := driver.Header(); header != nil {
		if err := caller.SendHeader(header); err != nil {
			return err
		}
	}
	for {
		var reply wire.Frame
		if err := driver.RecvMsg(&reply); err != nil {
			caller.SetTrailer(driver.Trailer())
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if err := caller.SendMsg(&reply); err != nil {
			return err
		}
	}
}
