// Package driver is the wrapped CSI driver as the proxy sees it: its connection, identity and capabilities.
package driver

import (
	"context"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
)

// Driver is one connection to a driver's socket. It outlives restarts of the driver.
type Driver struct {
	socket string
	conn   *grpc.ClientConn
}

// New prepares a connection to address. The driver need not be running yet.
func New(address string) (*Driver, error) {
	socket, err := endpoint.Parse(address)
	if err != nil {
		return nil, err
	}
	// The authority is "localhost": Rust and Node servers reject a socket's path there.
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.6, MaxDelay: 250 * time.Millisecond},
			MinConnectTimeout: 20 * time.Second,
		}),
		grpc.WithIdleTimeout(0),
		grpc.WithDisableRetry(),
		grpc.WithDisableServiceConfig(),
		grpc.WithMaxHeaderListSize(wire.MaxMetadata),
		grpc.WithStaticStreamWindowSize(wire.Window),
		grpc.WithStaticConnWindowSize(wire.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessage)),
	)
	if err != nil {
		return nil, fmt.Errorf("prepare the connection to %q: %w", address, err)
	}
	return &Driver{socket: socket, conn: conn}, nil
}

// Close ends the connection and every call on it.
func (d *Driver) Close() error { return d.conn.Close() }

// Conn is the connection for one call. gRPC fails calls while it backs off, even if the driver is
// back by then, so a driver that takes connections again is waited for.
func (d *Driver) Conn(ctx context.Context) *grpc.ClientConn {
	for d.conn.GetState() == connectivity.TransientFailure && d.accepts(ctx) {
		d.conn.ResetConnectBackoff()
		attempt, cancel := context.WithTimeout(ctx, time.Second)
		changed := d.conn.WaitForStateChange(attempt, connectivity.TransientFailure)
		cancel()
		if !changed {
			break
		}
	}
	return d.conn
}

func (d *Driver) accepts(ctx context.Context) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", d.socket)
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

// Connected tells whether the driver was reachable a moment ago. It can lag behind a call that has just ended.
func (d *Driver) Connected() bool { return d.conn.GetState() == connectivity.Ready }
