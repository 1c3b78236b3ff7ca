package swap

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	triggers "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// addJanitor runs sweep at the start, whenever a swap that matters to it changes, and after the time that it returns.
// It is for objects that are listed and not watched.
func addJanitor(mgr manager.Manager, name string, matters predicate.Predicate, sweep func(context.Context) (time.Duration, error)) error {
	return builder.ControllerManagedBy(mgr).Named(name).
		WatchesRawSource(triggers.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(reconcile.Request{})
			return nil
		})).
		Watches(&v1alpha1.VolumeSwap{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
			return []reconcile.Request{{}}
		}), builder.WithPredicates(matters)).
		Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			next, err := sweep(ctx)
			return reconcile.Result{RequeueAfter: next}, err
		}))
}
