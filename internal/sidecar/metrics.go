package sidecar

import (
	"net/http"
	"time"

	"github.com/kubernetes-csi/csi-lib-utils/metrics"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

// serveMetrics adds /metrics to mux, and returns the function that times calls.
func serveMetrics(mux *http.ServeMux, registry *prometheus.Registry, driver string) func(method string, err error, took time.Duration) {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	manager := metrics.NewCSIMetricsManagerWithOptions(driver, metrics.WithSubsystem(report.Subsystem), metrics.WithProcessStartTime(false))
	manager.WithAdditionalRegistry(registry).RegisterToServer(mux, "/metrics")
	return func(method string, err error, took time.Duration) {
		if status.Code(err) == codes.Unimplemented {
			method = "unimplemented" // a caller can make up any number of names
		}
		manager.RecordMetrics(method, err, took)
	}
}
