package sidecar

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/kubernetes-csi/csi-lib-utils/metrics"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

// monitor serves /healthz from the start, and /metrics once the driver's name is known.
type monitor struct {
	registry *prometheus.Registry
	mux      *http.ServeMux
	server   *http.Server // nil if there is no endpoint
}

func newMonitor(ctx context.Context, address string) (*monitor, error) {
	m := &monitor{registry: prometheus.NewRegistry(), mux: http.NewServeMux()}
	if address == "" {
		return m, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--http-endpoint %q: %w", address, err)
	}
	// Health depends on neither the driver nor the ledger: restarting the proxy mends neither.
	m.mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	m.server = &http.Server{Handler: m.mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = m.server.Serve(listener) }() // ends with close
	return m, nil
}

// serve returns the function that times calls, or nil if nobody could read the result.
func (m *monitor) serve(driver string) func(method string, err error, took time.Duration) {
	if m.server == nil {
		return nil
	}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	manager := metrics.NewCSIMetricsManagerWithOptions(driver, metrics.WithSubsystem(report.Subsystem), metrics.WithProcessStartTime(false))
	manager.WithAdditionalRegistry(m.registry).RegisterToServer(m.mux, "/metrics")
	return func(method string, err error, took time.Duration) {
		if status.Code(err) == codes.Unimplemented {
			method = "unimplemented" // a caller can make up any number of names
		}
		manager.RecordMetrics(method, err, took)
	}
}

func (m *monitor) close() {
	if m.server != nil {
		_ = m.server.Close()
	}
}
