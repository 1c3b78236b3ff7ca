package swap

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/report"
	"github.com/csi-ordinal/csi-ordinal/internal/watches"
)

// Config is what swaps need of the controller.
type Config struct {
	// Client reads live: a swap deletes claims on the strength of what it has read.
	Client client.Client
	// Cache is for searching whole kinds.
	Cache    client.Reader
	Ledger   *ledger.Ledger
	Events   record.EventRecorder
	Registry prometheus.Registerer
	// Namespace is the controller's own, for tombstones.
	Namespace string
	// Poll is the shortest pause while a step waits. The pause grows to twenty times that.
	Poll time.Duration
	// Recheck is the longest time between two looks for expired snapshots.
	Recheck time.Duration
}

type reconciler struct {
	Config
	// checking makes Check and the storing of its plan one act, so that two swaps never share a member.
	checking sync.Mutex
	// running has the progress of each swap that has not ended, by name.
	running  sync.Map
	finished *prometheus.CounterVec
}

// progress is what is remembered of a swap between two looks at it.
type progress struct {
	// since is when its status last changed.
	since time.Time
	// members are freed should the swap be removed by force.
	members []v1alpha1.SwapMember
}

// Add makes mgr run swaps, and delete their snapshots at expiry.
func Add(ctx context.Context, mgr manager.Manager, config Config) error {
	if err := watches.Index(ctx, mgr, byClaimUID, claimUID); err != nil {
		return err
	}
	r := &reconciler{Config: config, finished: promauto.With(config.Registry).NewCounterVec(prometheus.CounterOpts{
		Subsystem: report.Subsystem, Name: "swaps_total", Help: "Swaps that have ended, by the reason of their Succeeded condition.",
	}, []string{"reason"})}
	promauto.With(config.Registry).NewGaugeFunc(prometheus.GaugeOpts{
		Subsystem: report.Subsystem, Name: "swaps_overdue", Help: "Swaps that are past their deadline and have not ended.",
	}, r.overdue)
	// A running swap polls, so only a new or deleted one needs the watch.
	err := builder.ControllerManagedBy(mgr).Named("swaps").
		// A member may be down, so a spell of errors must not be followed by a back-off as long again.
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](config.Poll, 20*config.Poll)}).
		For(&v1alpha1.VolumeSwap{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).Complete(r)
	if err != nil {
		return err
	}
	return addExpiry(mgr, config)
}

func (r *reconciler) overdue() float64 {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var swaps v1alpha1.VolumeSwapList
	_ = r.Cache.List(ctx, &swaps, client.UnsafeDisableDeepCopy) // none are known until the cache has started
	count := 0.0
	for _, swap := range swaps.Items {
		if swap.Running() && swap.Status.Deadline != nil && swap.Status.Deadline.Before(new(metav1.Now())) {
			count++
		}
	}
	return count
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	swap, err := lookup.Find[v1alpha1.VolumeSwap](ctx, r.Client, request.Namespace, request.Name)
	stored, _ := r.running.Load(request.NamespacedName)
	last, wasRunning := stored.(progress)
	if swap == nil {
		if wasRunning && err == nil {
			err = r.freeOrphans(ctx, request.Namespace, last.members)
		}
		if err == nil {
			r.running.Delete(request.NamespacedName)
		}
		return reconcile.Result{}, err
	}
	if swap.Status.Step != v1alpha1.StepDone && swap.DeletionTimestamp == nil {
		if err := setFinalizer(ctx, r.Client, swap, true); err != nil {
			return reconcile.Result{}, err
		}
	}
	before := swap.ResourceVersion
	err = newRun(r, swap).advance(ctx)
	if err == nil && swap.Status.Step == v1alpha1.StepDone {
		r.running.Delete(request.NamespacedName)
		return reconcile.Result{}, setFinalizer(ctx, r.Client, swap, false)
	}
	if !wasRunning || swap.ResourceVersion != before {
		last.since = time.Now()
	}
	r.running.Store(request.NamespacedName, progress{since: last.since, members: swap.Status.Members})
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: min(max(time.Since(last.since)/20, r.Poll), 20*r.Poll)}, nil
}

// setFinalizer changes only the version of object that was read, so never a successor of its name.
func setFinalizer(ctx context.Context, c client.Client, object client.Object, present bool) error {
	if controllerutil.ContainsFinalizer(object, v1alpha1.SwapFinalizer) == present {
		return nil
	}
	return lookup.Patch(ctx, c, object, func() {
		if present {
			controllerutil.AddFinalizer(object, v1alpha1.SwapFinalizer)
		} else {
			controllerutil.RemoveFinalizer(object, v1alpha1.SwapFinalizer)
		}
	})
}
