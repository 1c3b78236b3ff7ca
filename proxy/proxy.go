// Package proxy forwards gRPC calls to a CSI driver so that a caller cannot tell the two apart.
// It knows no policy: rules take part through a [Hook].
package proxy

import (
	"context"
	"time"

	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // callers may compress
	"google.golang.org/grpc/keepalive"

	"github.com/csi-ordinal/csi-ordinal/driver"
	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
)

const (
	streamWorkers    = 32
	connectionBuffer = 4 << 10
)

// Config says where calls go and who sees them on the way.
type Config struct {
	Driver *driver.Driver
	// Hooks on one method run in this order; the last is nearest to the driver.
	Hooks []Hook
	// Observe, if set, is told of every finished call.
	Observe func(method string, err error, took time.Duration)
	// Drain is how long running calls may go on once serving ends.
	Drain time.Duration
}

type forwarder struct {
	Config
	// unaries holds the methods that are known to be unary, each with its hooks, outermost first.
	unaries map[string][]Hook
}

// Serve forwards the calls that arrive at address until ctx ends. It replaces a stale socket
// there, and listens again if its socket file is deleted.
func Serve(ctx context.Context, address string, config Config) error {
	f := &forwarder{Config: config, unaries: csiUnaries()}
	for _, hook := range config.Hooks {
		f.unaries[hook.method] = append(f.unaries[hook.method], hook)
	}
	server := grpc.NewServer(
		grpc.ForceServerCodecV2(wire.Codec{}),
		grpc.UnknownServiceHandler(f.handle),
		grpc.MaxRecvMsgSize(wire.MaxMessage),
		grpc.MaxHeaderListSize(wire.MaxMetadata),
		grpc.StaticStreamWindowSize(wire.Window),
		grpc.StaticConnWindowSize(wire.Window),
		// The upstream sidecars exit when their connection closes, so no ping is ever too many.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Nanosecond, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
		// A worker's stack has grown already. A call that finds none free gets a goroutine of its own.
		grpc.NumStreamWorkers(streamWorkers),
		// kubelet makes a connection for each call, so a connection has to be cheap.
		grpc.ReadBufferSize(connectionBuffer),
		grpc.WriteBufferSize(connectionBuffer),
	)
	err := keepListening(ctx, address, server)
	overdue := time.AfterFunc(config.Drain, server.Stop)
	defer overdue.Stop()
	server.GracefulStop()
	return err
}

func csiUnaries() map[string][]Hook {
	methods := map[string][]Hook{}
	for method, unary := range wire.Methods() {
		if unary {
			methods[method] = nil
		}
	}
	return methods
}

func (f *forwarder) handle(_ any, caller grpc.ServerStream) error {
	start := time.Now()
	method, _ := grpc.MethodFromServerStream(caller)
	var err error
	if hooks, ok := f.unaries[method]; ok {
		err = f.forwardUnary(caller, method, hooks)
	} else {
		err = f.forwardStream(caller, method)
	}
	if f.Observe != nil {
		f.Observe(method, err, time.Since(start))
	}
	return err
}
