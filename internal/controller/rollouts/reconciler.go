// Package rollouts changes the volumes of a workload's members one member at a time, by growth in place or by a swap.
package rollouts

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
)

// Config is what rollouts need of the controller.
type Config struct {
	// Client reads live.
	Client client.Client
	Cache  watches.Cache
	// Poll is the shortest pause while a rollout waits.
	Poll     time.Duration
	Patience rollout.Patience
}

type reconciler struct {
	Config
	// beginning has the workloads for which a rollout is being admitted, so that two never pass their checks together.
	beginning sync.Map
}

// Add makes mgr run rollouts, once their CRD and the right to read them are there.
func Add(mgr manager.Manager, config Config) error {
	r := &reconciler{Config: config}
	return watches.OnceServed(mgr, config.Client, &v1alpha1.VolumeRolloutList{}, func() error {
		return builder.ControllerManagedBy(mgr).Named("rollouts").
			WithOptions(controller.Options{
				MaxConcurrentReconciles: 16,
				RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](config.Poll,
					longestPause*config.Poll),
			}).
			For(&v1alpha1.VolumeRollout{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Watches(&v1alpha1.VolumeRollout{}, handler.EnqueueRequestsFromMapFunc(r.nextInBatch)).
			Watches(&v1alpha1.VolumeSwap{}, handler.EnqueueRequestsFromMapFunc(r.rolloutOfEnded)).
			Complete(r)
	})
}

func (r *reconciler) cached(ctx context.Context, namespace string) []*v1alpha1.VolumeRollout {
	var all v1alpha1.VolumeRolloutList
	_ = r.Cache.List(ctx, &all, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) // a cache that has started does not fail
	return lookup.Pointers(all.Items)
}

func request(r *v1alpha1.VolumeRollout) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(r)}
}

func (r *reconciler) nextInBatch(ctx context.Context, o client.Object) []reconcile.Request {
	if changed, is := o.(*v1alpha1.VolumeRollout); is && changed.Spec.Batch != nil {
		return sift.Map(rollout.Due(changed.Spec.Batch, r.cached(ctx, "")), request)
	}
	return nil
}

// rolloutOfEnded wakes the rollout of a swap that has ended or is going. A rollout does not poll its swap.
func (r *reconciler) rolloutOfEnded(ctx context.Context, o client.Object) []reconcile.Request {
	swap, is := o.(*v1alpha1.VolumeSwap)
	if !is || swap.Labels[v1alpha1.RolloutLabel] == "" {
		return nil
	}
	if now, _ := lookup.Find[v1alpha1.VolumeSwap](ctx, r.Cache, swap.Namespace, swap.Name); now != nil &&
		now.Status.Step != v1alpha1.StepDone {
		return nil
	}
	return sift.Map(sift.Only(r.cached(ctx, swap.Namespace), func(one *v1alpha1.VolumeRollout) bool {
		return string(one.UID) == swap.Labels[v1alpha1.RolloutLabel]
	}), request)
}

func (r *reconciler) Reconcile(ctx context.Context, asked reconcile.Request) (reconcile.Result, error) {
	cached, err := lookup.Find[v1alpha1.VolumeRollout](ctx, r.Cache, asked.Namespace, asked.Name)
	if cached == nil || cached.Ended() {
		return reconcile.Result{}, err
	}
	if cached.Status.Phase == "" && !r.hasTurn(ctx, cached) {
		return reconcile.Result{}, nil // a long queue costs no requests
	}
	live, err := lookup.Find[v1alpha1.VolumeRollout](ctx, r.Client, asked.Namespace, asked.Name)
	if live == nil || live.Ended() || live.DeletionTimestamp != nil || !r.hasTurn(ctx, live) {
		return reconcile.Result{}, err
	}
	return newRun(r, live).work(ctx)
}

// hasTurn is false for a rollout that has to wait for others of its batch.
func (r *reconciler) hasTurn(ctx context.Context, own *v1alpha1.VolumeRollout) bool {
	if own.Spec.Batch == nil || own.Status.Phase == v1alpha1.RolloutRunning || own.Spec.Paused || own.Spec.Cancelled {
		return true
	}
	due := rollout.Due(own.Spec.Batch, r.cached(ctx, ""))
	return sift.First(due, func(other *v1alpha1.VolumeRollout) bool { return other.UID == own.UID }) != nil
}
