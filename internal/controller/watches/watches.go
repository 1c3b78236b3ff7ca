// Package watches is what the controller's parts share to turn a change in the cache into work.
package watches

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// ThroughClaims takes a change of a set as one of each claim whose name fits it: a claim can be older than its set.
func ThroughClaims(cache Cache, ofClaim handler.MapFunc) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) (requests []reconcile.Request) {
		set, ok := o.(*appsv1.StatefulSet)
		if !ok {
			return nil
		}
		var all corev1.PersistentVolumeClaimList
		_ = cache.Trimmed.List(ctx, &all, client.InNamespace(set.Namespace), client.UnsafeDisableDeepCopy) // a cache that has started does not fail
		for _, claim := range lookup.Pointers(all.Items) {
			if len(member.Match(claim, []*appsv1.StatefulSet{set})) > 0 {
				requests = append(requests, ofClaim(ctx, claim)...)
			}
		}
		return requests
	})
}

// Index adds an index to the manager's cache. It leaves out the objects whose key is empty.
func Index[T any, P kube.Object[T]](ctx context.Context, mgr manager.Manager, name string, key func(P) string) error {
	return mgr.GetFieldIndexer().IndexField(ctx, P(new(T)), name, func(o client.Object) []string {
		if typed, ok := o.(P); ok {
			if value := key(typed); value != "" {
				return []string{value}
			}
		}
		return nil
	})
}

// Later passes over the objects that are there at the start, for a controller that then looks at everything anyway.
var Later = predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }}

// Requests asks to reconcile the cached objects of list's kind that have key in an index.
func Requests(ctx context.Context, cache Cache, list client.ObjectList, index, key string) []reconcile.Request {
	var requests []reconcile.Request
	err := cache.Trimmed.List(ctx, list, client.MatchingFields{index: key}, client.UnsafeDisableDeepCopy)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if o, ok := item.(client.Object); ok {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(o)})
			}
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot read the cache", "index", index)
	}
	return requests
}

// RecordsByClaim is the cache's index of records by their claim's UID.
const RecordsByClaim = "claim"
