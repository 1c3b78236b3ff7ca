package stdflags

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"k8s.io/klog/v2"
)

// ServeHTTP serves mux at --http-endpoint, if that is set, until stop is called. It adds /healthz,
// which depends on neither a driver nor the API server: a restart would mend neither.
func (c *Common) ServeHTTP(ctx context.Context, mux *http.ServeMux) (stop func(), err error) {
	if c.HTTPEndpoint == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.HTTPEndpoint)
	if err != nil {
		return nil, fmt.Errorf("--http-endpoint %q: %w", c.HTTPEndpoint, err)
	}
	klog.FromContext(ctx).Info("Serving metrics", "address", listener.Addr().String())
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // ends with stop
	return func() { _ = server.Close() }, nil
}
