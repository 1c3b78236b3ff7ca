package swap

import (
	"context"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
)

// addExpiry deletes swaps' snapshots when their time is up, even if the swap has gone. It lists
// rather than watches them, since their CRD may not be there.
func addExpiry(mgr manager.Manager, config Config) error {
	expire := func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		next := config.Recheck
		var all snapshotv1.VolumeSnapshotList
		if err := config.Client.List(ctx, &all, client.HasLabels{v1alpha1.SwapLabel}); err != nil && !lookup.KindMissing(err) {
			return reconcile.Result{}, err
		}
		for _, snapshot := range lookup.Pointers(all.Items) {
			until, err := time.Parse(time.RFC3339, snapshot.Annotations[v1alpha1.KeptUntilAnnotation])
			if err != nil || snapshot.DeletionTimestamp != nil {
				continue // its swap is running, or a user has taken the annotation off to keep it
			}
			if left := time.Until(until); left > 0 {
				next = min(next, left)
			} else if err := lookup.Delete(ctx, config.Client, snapshot); err != nil {
				// To return the error would hold up the snapshots of every other namespace.
				klog.FromContext(ctx).Error(err, "An expired snapshot will be tried again", "snapshot", klog.KObj(snapshot))
				next = min(next, time.Minute)
			}
		}
		return reconcile.Result{RequeueAfter: next}, nil
	}
	return builder.ControllerManagedBy(mgr).Named("swap-snapshots").
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(reconcile.Request{})
			return nil
		})).
		Watches(&v1alpha1.VolumeSwap{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if swap, ok := o.(*v1alpha1.VolumeSwap); ok && swap.Spec.From.Current && !swap.Running() {
				return []reconcile.Request{{}}
			}
			return nil
		})).
		Complete(reconcile.Func(expire))
}
