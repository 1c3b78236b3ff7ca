package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
)

// holds ends the holds whose holder cannot: never on a timer, on NotReady, or because a pod has gone.
type holds struct {
	*env
	ended *prometheus.CounterVec
	// gone has, by hold, when its Node was first missed; tainted has, by Node, when its taint was seen to come.
	gone, tainted firstSeen
	taints        seenTaints
}

// ending is why a hold ends. The zero value keeps it.
type ending struct {
	reason, cause string
	// again, for a hold that stays, is when to look once more.
	again time.Duration
}

// byDriver is the cache's index of holds by their driver's name.
const byDriver = "driver"

func (e *env) addHolds(ctx context.Context, mgr manager.Manager) error {
	err := errors.Join(
		watches.Index(ctx, mgr, byDriver, func(hold *v1alpha1.VolumeHold) string { return hold.Spec.Driver }),
		watches.Index(ctx, mgr, byMigratedName, migratedName),
	)
	if err != nil {
		return err
	}
	h := &holds{env: e, ended: promauto.With(e.registry).NewCounterVec(prometheus.CounterOpts{
		Subsystem: v1alpha1.MetricSubsystem, Name: "holds_ended_total", Help: "Holds that the controller took away from their holder.",
	}, []string{"driver_name", "reason"})}
	nodes, err := h.followNodes(ctx, mgr)
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("holds").For(&v1alpha1.VolumeHold{}).
		Watches(&storagev1.CSIDriver{}, handler.EnqueueRequestsFromMapFunc(h.ofDriver), builder.WithPredicates(watches.Later)).
		WatchesRawSource(nodes).
		Watches(&storagev1.VolumeAttachment{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []reconcile.Request {
			requests := watches.Requests(ctx, e.cache, &v1alpha1.VolumeHoldList{}, byAttachment, o.GetName())
			if attachment, ok := o.(*storagev1.VolumeAttachment); ok {
				requests = append(requests, watches.Requests(ctx, e.cache, &v1alpha1.VolumeHoldList{}, byNodeID, attachmentNodeID(attachment))...)
			}
			return requests
		})).
		Complete(h)
}

func (h *holds) ofDriver(ctx context.Context, driver client.Object) []reconcile.Request {
	return watches.Requests(ctx, h.cache, &v1alpha1.VolumeHoldList{}, byDriver, driver.GetName())
}

func (h *holds) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	hold, err := lookup.Find[v1alpha1.VolumeHold](ctx, h.cache, "", request.Name)
	if hold == nil || hold.Spec.Cluster != h.cluster {
		h.gone.forget(request.Name)
		return reconcile.Result{}, err
	}
	rules := []func(context.Context, *v1alpha1.VolumeHold) (ending, error){h.nodeWasOutOfService, h.nodeIsDead, h.volumeIsDetached}
	if hold.Spec.Kind == v1alpha1.AttachHold {
		rules = []func(context.Context, *v1alpha1.VolumeHold) (ending, error){h.noAttachmentIsLeft}
	}
	var again time.Duration
	for _, rule := range rules {
		end, err := rule(ctx, hold)
		if err == nil && end.reason != "" {
			err = h.end(ctx, hold, end)
		}
		if errors.Is(err, ledger.ErrConflict) {
			return reconcile.Result{}, nil // the hold has changed, and the watch brings it back
		} else if err != nil || end.reason != "" {
			return reconcile.Result{}, err
		}
		again = max(again, end.again)
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// end is conditional on the version that was judged, so a holder that has just been admitted again keeps its hold.
func (h *holds) end(ctx context.Context, hold *v1alpha1.VolumeHold, end ending) error {
	if err := h.ledger.End(ctx, hold); err != nil {
		return err
	}
	message := fmt.Sprintf("the hold of node %q on volume %q has ended: %s", hold.Spec.Node, hold.Spec.VolumeID, end.cause)
	h.ended.WithLabelValues(hold.Spec.Driver, end.reason).Inc()
	klog.FromContext(ctx).Info("Ended a hold", "message", message)

	records, err := h.recordsOf(ctx, hold)
	told := false
	for _, record := range records {
		err = errors.Join(err, h.ledger.Note(ctx, record.Name, string(reasons.HoldEnded), message))
		if c := record.Spec.Claim; c != nil && record.Status.State == v1alpha1.Created {
			h.events.Event(c.Reference(), corev1.EventTypeWarning, string(reasons.HoldEnded), message)
			told = true
		}
	}
	if !told {
		h.events.Event(hold, corev1.EventTypeWarning, string(reasons.HoldEnded), message)
	}
	return err
}
