// Package swap replaces the volumes behind the members of a workload. restore, move and undo are
// all this one state machine. Each step is stored before it acts, and is safe to repeat.
package swap

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
)

// Config is what swaps need of the controller.
type Config struct {
	// Client reads live: a swap deletes claims on the strength of what it has read.
	Client client.WithWatch
	// Cache is for searching whole kinds.
	Cache    watches.Cache
	Ledger   *ledger.Ledger
	Events   record.EventRecorder
	Registry prometheus.Registerer
	// Cluster is what this cluster's holds have in spec.cluster.
	Cluster string
	// Namespace is the controller's own, for tombstones.
	Namespace string
	// Poll is the shortest pause while a step waits. The pause grows to twenty times that.
	Poll time.Duration
	// Recheck is the longest time between two looks for expired snapshots and for pods that no swap holds any more.
	Recheck time.Duration
	// Probation is how long after a swap the volume behind a claim is kept, should it lose that claim.
	Probation time.Duration
	// DriverErrorWait is how long a driver's refusal has to last before a swap gives up.
	DriverErrorWait time.Duration
	// UnstageWait is the pause before a final snapshot, where nothing shows when the driver has unstaged the volume.
	UnstageWait time.Duration
	// MaxStopped is how many members all swaps together stop at once.
	MaxStopped int
}

type reconciler struct {
	Config
	lanes lanes
	turns *turns
	keys  *tools.Keys
	// resumed counts the swaps that were running at the start, before any other gets a turn.
	resumed sync.Once
	// running has the progress of each swap that has not ended, by name.
	running  sync.Map
	finished *prometheus.CounterVec
}

// progress is what is remembered of a swap between two looks at it.
type progress struct {
	// since is when its status last changed.
	since time.Time
	// unsaid is its last wait, if that was too brief for the status.
	unsaid string
	sleep  *sleep
}

// Add makes mgr run swaps, and delete their snapshots at expiry.
func Add(ctx context.Context, mgr manager.Manager, config Config) error {
	if err := errors.Join(
		watches.Index(ctx, mgr, byClaimUID, claimUID),
		watches.Index(ctx, mgr, byHeldVolume, heldVolume),
		watches.Index(ctx, mgr, byAttachedPV, attachedPV),
	); err != nil {
		return err
	}
	r := &reconciler{Config: config, lanes: lanes{namespaces: map[string]*lane{}}, turns: newTurns(config.MaxStopped), keys: &tools.Keys{Namespace: config.Namespace}}
	r.finished = promauto.With(config.Registry).NewCounterVec(prometheus.CounterOpts{
		Subsystem: v1alpha1.MetricSubsystem, Name: "swaps_total", Help: "Swaps that have ended, by the reason of their Succeeded condition.",
	}, []string{"reason"})
	promauto.With(config.Registry).NewGaugeFunc(prometheus.GaugeOpts{
		Subsystem: v1alpha1.MetricSubsystem, Name: "swaps_overdue", Help: "Swaps that are past their deadline and have not ended.",
	}, r.overdue)
	// A running swap polls, so only a new or deleted one needs the watch.
	err := builder.ControllerManagedBy(mgr).Named("swaps").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			// A member may be down, so a spell of errors must not be followed by a back-off as long again.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](config.Poll, 20*config.Poll),
		}).
		For(&v1alpha1.VolumeSwap{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).Complete(r)
	return errors.Join(err, addExpiry(mgr, config), addOrphans(mgr, config), addOrphanClaims(mgr, config))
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
	r.resumed.Do(func() { r.resumeTurns(ctx) })
	cached, err := lookup.Find[v1alpha1.VolumeSwap](ctx, r.Cache, request.Namespace, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	stored, _ := r.running.Load(request.NamespacedName)
	last, _ := stored.(progress)
	if last.sleep.lasts(ctx, r.Config, cached) {
		return reconcile.Result{RequeueAfter: last.sleep.glance}, nil
	}
	own, leave := r.lanes.enter(request.Namespace, cached == nil || membersAreDown(&cached.Status))
	if own == nil {
		return reconcile.Result{RequeueAfter: r.Poll}, nil
	}
	defer leave()
	return r.work(ctx, request.NamespacedName, own, last)
}

func (r *reconciler) resumeTurns(ctx context.Context) {
	var swaps v1alpha1.VolumeSwapList
	_ = r.Cache.List(ctx, &swaps, client.UnsafeDisableDeepCopy) // a cache that has started does not fail
	for _, swap := range lookup.Pointers(swaps.Items) {
		r.turns.follow(client.ObjectKeyFromObject(swap), &swap.Status)
	}
}

// membersAreDown tells whether a swap has begun to stop its members, and has not ended.
func membersAreDown(status *v1alpha1.SwapStatus) bool {
	switch status.Step {
	case v1alpha1.StepCopy, v1alpha1.StepSwitch, v1alpha1.StepStart:
		return true
	case v1alpha1.StepStop, v1alpha1.StepPutBack:
		return status.Stopped != nil || status.Switching
	}
	return false
}

// work takes one swap as far as it can go now.
func (r *reconciler) work(ctx context.Context, name types.NamespacedName, own *lane, last progress) (reconcile.Result, error) {
	swap, err := lookup.Find[v1alpha1.VolumeSwap](ctx, r.Client, name.Namespace, name.Name)
	if swap == nil {
		if err == nil {
			r.running.Delete(name)
			r.turns.follow(name, nil)
		}
		return reconcile.Result{}, err
	}
	if swap.Status.Step != v1alpha1.StepDone && swap.DeletionTimestamp == nil {
		if err := lookup.Patch(ctx, r.Client, swap, func() { controllerutil.AddFinalizer(swap, v1alpha1.SwapFinalizer) }); err != nil {
			return reconcile.Result{}, err
		}
	}
	run := newRun(r, own, swap)
	run.storedAt, run.unsaid = last.since, last.unsaid
	err = run.advance(ctx)
	r.turns.follow(name, run.stored)
	if run.stored.Step == v1alpha1.StepDone {
		r.running.Delete(name)
		return reconcile.Result{}, lookup.Patch(ctx, r.Client, swap, func() { controllerutil.RemoveFinalizer(swap, v1alpha1.SwapFinalizer) })
	}
	last.since = cmp.Or(run.storedAt, time.Now())
	r.running.Store(name, progress{since: last.since, unsaid: run.unsaid, sleep: run.sleep})
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case run.sleep != nil:
		return reconcile.Result{RequeueAfter: run.sleep.glance}, nil
	}
	return reconcile.Result{RequeueAfter: min(max(time.Since(last.since)/20, r.Poll), 20*r.Poll)}, nil
}
