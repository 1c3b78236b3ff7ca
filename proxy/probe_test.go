package proxy_test

import (
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func wantNotReady(t *testing.T, conn *grpc.ClientConn) {
	t.Helper()
	probe := rig.Must(csi.NewIdentityClient(conn).Probe(t.Context(), &csi.ProbeRequest{}))(t)
	if probe.GetReady() == nil || probe.GetReady().GetValue() {
		t.Fatalf("Probe with the driver down = %v, want ready: false", probe)
	}
}

// Each Probe is the first call of its connection to the driver, whose state is then still changing.
func TestDriversOwnProbeErrorPasses(t *testing.T) {
	down := status.Error(codes.Unavailable, "backend is down")
	for name, handle := range map[string]func(grpc.ServerStream) error{
		"at once": func(grpc.ServerStream) error { return down },
		"after a header": func(stream grpc.ServerStream) error {
			_ = stream.SendHeader(metadata.MD{})
			return down
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 20 {
				rig.Fails(t, rig.Call(t.Context(), rig.Dial(t, wrap(t, handle).wrapped)).Probe(), codes.Unavailable, "backend is down")
			}
		})
	}
}

func TestDriverThatDiesDuringAProbeIsNotReady(t *testing.T) {
	s := newSockets(t)
	s.forward(t)
	conn := rig.Dial(t, s.wrapped)
	for range 50 {
		probed, dead := make(chan struct{}), make(chan struct{})
		stop := serveRaw(t, s.bare, func(stream grpc.ServerStream) error {
			close(probed)
			<-stream.Context().Done()
			return nil
		})
		go func() {
			defer close(dead)
			<-probed
			stop()
		}()
		wantNotReady(t, conn)
		<-dead
	}
}
