package swap

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	triggers "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// A janitor looks after objects that are listed and not watched.
type janitor struct {
	name string
	// matters selects the changes of swaps that call for a sweep.
	matters predicate.Predicate
	// local is set if such a change concerns only the swap's namespace.
	local bool
	// sweep looks at one namespace, or with "" at all. It returns when to do so again, or 0 for never.
	sweep func(ctx context.Context, namespace string) (time.Duration, error)
}

// add also has all namespaces swept at the start. No two sweeps run at once.
func (j janitor) add(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named(j.name).
		WithOptions(controller.Options{MaxConcurrentReconciles: 1}).
		WatchesRawSource(triggers.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(reconcile.Request{})
			return nil
		})).
		Watches(&v1alpha1.VolumeSwap{}, handler.EnqueueRequestsFromMapFunc(j.requests), builder.WithPredicates(j.matters)).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			next, err := j.sweep(ctx, request.Namespace)
			return reconcile.Result{RequeueAfter: next}, err
		}))
}

func (j janitor) requests(_ context.Context, swap client.Object) []reconcile.Request {
	var request reconcile.Request
	if j.local {
		request.Namespace = swap.GetNamespace()
	}
	return []reconcile.Request{request}
}
