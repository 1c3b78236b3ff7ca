package proxy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

// socketCheck is how often the proxy looks whether its socket file is still there.
const socketCheck = 250 * time.Millisecond

// keepListening serves at address until ctx ends. Some drivers' hooks delete the socket's whole
// folder, so it listens anew when the file goes; connections made before that stay open.
func keepListening(ctx context.Context, address string, server *grpc.Server) error {
	file, err := endpoint.Parse(address)
	if err != nil {
		return err
	}
	listener, err := endpoint.Listen(ctx, file)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	klog.FromContext(ctx).Info("Listening", "socket", file)

	ticker := time.NewTicker(socketCheck)
	defer ticker.Stop()
	for {
		ended := make(chan error, 1)
		go func(l *endpoint.Listener) { ended <- server.Serve(l) }(listener)
		next, err := replacement(ctx, listener, file, ticker.C, ended)
		if next == nil {
			return err
		}
		_ = listener.Close()
		listener = next
	}
}

// replacement waits until listener has lost its file, and returns a new one. It returns nil when serving ends.
func replacement(ctx context.Context, listener *endpoint.Listener, file string, tick <-chan time.Time, ended <-chan error) (*endpoint.Listener, error) {
	log := klog.FromContext(ctx)
	reported := false
	for {
		select {
		case <-ctx.Done():
			return nil, nil
		case err := <-ended:
			return nil, fmt.Errorf("serve on %q: %w", file, err)
		case <-tick:
		}
		if listener.Linked() {
			continue
		}
		_ = os.MkdirAll(filepath.Dir(file), 0o750) // Listen reports what is wrong with the folder
		next, err := endpoint.Listen(ctx, file)
		if err == nil {
			log.Info("The socket file was deleted; listening again", "socket", file)
			return next, nil
		}
		if !reported {
			log.Error(err, "The socket file is no longer the proxy's, so new callers do not reach it")
			reported = true
		}
	}
}
