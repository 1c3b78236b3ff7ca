// Package report tells people what a proxy did: in its log, as Events and as metrics.
package report

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// Reporter speaks for the proxy of one driver.
type Reporter struct {
	events record.EventRecorder

	refusals, rewrites *prometheus.CounterVec
	ledgerErrors       prometheus.Counter

	// Waiting is how many calls wait for a holder to let go.
	Waiting prometheus.Gauge
	// Sweeps counts the sweeps that ran to their end.
	Sweeps prometheus.Counter
	// Adopted counts the mounts that a sweep gave a hold.
	Adopted prometheus.Counter
	// Swept counts the holds that a sweep ended.
	Swept prometheus.Counter
	// SecondMounts is how many volumes the last sweep found mounted here and held elsewhere.
	SecondMounts prometheus.Gauge
	// Sweeping is 1 while the sweep can end holds.
	Sweeping prometheus.Gauge
}

// New registers the metrics. events is nil where there is no cluster.
func New(driver string, registry prometheus.Registerer, events record.EventRecorder) *Reporter {
	factory := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"driver_name": driver}, registry))
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Subsystem: v1alpha1.MetricSubsystem, Name: name, Help: help}
	}
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Subsystem: v1alpha1.MetricSubsystem, Name: name, Help: help})
	}
	return &Reporter{
		events:       events,
		refusals:     factory.NewCounterVec(counter("refusals_total", "Calls refused; with mode observe, calls that enforce would refuse."), []string{"reason", "mode"}),
		rewrites:     factory.NewCounterVec(counter("rewrites_total", "CreateVolume decisions that changed the request, or would have."), []string{"reason"}),
		ledgerErrors: factory.NewCounter(counter("ledger_errors_total", "Times that the ledger or the cluster could not be read or written.")),
		Waiting:      gauge("waiting_calls", "Calls that wait for a holder to let go."),
		Sweeps:       factory.NewCounter(counter("sweeps_total", "Sweeps that ran to their end.")),
		Adopted:      factory.NewCounter(counter("adopted_mounts_total", "Mounts that had no hold and were given one.")),
		Swept:        factory.NewCounter(counter("swept_holds_total", "Holds that ended because nothing was mounted.")),
		SecondMounts: gauge("second_mounts", "Volumes that are mounted on this node and held by another."),
		Sweeping:     gauge("sweep_enabled", "1 if this proxy can see its node's mounts and end holds by itself."),
	}
}

// Inform logs message, and makes it a Normal Event on about unless that is nil.
func (r *Reporter) Inform(ctx context.Context, about *corev1.ObjectReference, reason reasons.Reason, message string) {
	r.tell(ctx, about, corev1.EventTypeNormal, reason, message)
}

// Warn logs message, and makes it a Warning Event on about unless that is nil.
func (r *Reporter) Warn(ctx context.Context, about *corev1.ObjectReference, reason reasons.Reason, message string) {
	r.tell(ctx, about, corev1.EventTypeWarning, reason, message)
}

func (r *Reporter) tell(ctx context.Context, about *corev1.ObjectReference, kind string, reason reasons.Reason, message string) {
	log := klog.FromContext(ctx)
	if about != nil {
		log = log.WithValues("kind", about.Kind, "object", klog.KRef(about.Namespace, about.Name))
		if r.events != nil {
			r.events.Event(about, kind, string(reason), message)
		}
	}
	log.Info(string(reason), "message", message)
}

// CountRefusal counts a call that was refused, or in observe mode would have been.
func (r *Reporter) CountRefusal(reason reasons.Reason, mode policy.Mode) {
	r.refusals.WithLabelValues(string(reason), string(mode)).Inc()
}

// Rewrite counts and reports one part of a decision.
func (r *Reporter) Rewrite(ctx context.Context, about *corev1.ObjectReference, reason reasons.Reason, message string) {
	r.rewrites.WithLabelValues(string(reason)).Inc()
	r.Inform(ctx, about, reason, message)
}

// Unreachable counts and reports err, and returns the status for a call that cannot go on without the ledger.
func (r *Reporter) Unreachable(ctx context.Context, about *corev1.ObjectReference, step string, err error) error {
	message := "csi-ordinal cannot " + step + ": " + err.Error()
	r.ledgerErrors.Inc()
	r.Warn(ctx, about, reasons.LedgerUnreachable, message)
	return status.Error(codes.Unavailable, message)
}
