package sidecar

import (
	"net/http"
	"regexp"
	"time"

	"github.com/kubernetes-csi/csi-lib-utils/metrics"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// serveMetrics adds /metrics to mux, and returns the function that times calls.
func serveMetrics(mux *http.ServeMux, registry *prometheus.Registry, driver string) func(method string, err error, took time.Duration) {
	// The usual figures for the heap include its garbage, which hides a slow leak.
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)})
	registry.MustRegister(collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	manager := metrics.NewCSIMetricsManagerWithOptions(driver, metrics.WithSubsystem(v1alpha1.MetricSubsystem), metrics.WithProcessStartTime(false))
	manager.WithAdditionalRegistry(registry).RegisterToServer(mux, "/metrics")
	labels := newMethodLabels()
	return func(method string, err error, took time.Duration) {
		manager.RecordMetrics(labels.of(method, status.Code(err)), err, took)
	}
}
