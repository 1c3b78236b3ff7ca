package kube

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// Watched lists a whole kind from memory. Its watch starts with the first List, so a proxy that
// never provisions never watches.
type Watched[T any, P Object[T]] struct {
	live     *Resource[T, P]
	informer cache.SharedInformer
	start    func()
	trim     cache.TransformFunc
}

// Trimmed is the transform of a cache that keeps each object as trim leaves it, and without its managed fields.
func Trimmed[T any, P Object[T]](trim func(*T)) cache.TransformFunc {
	return func(item any) (any, error) {
		if object, ok := item.(P); ok {
			object.SetManagedFields(nil)
			trim(object)
		}
		return item, nil
	}
}

// Watch keeps each object as trim leaves it, until ctx ends.
func Watch[T any, P Object[T]](ctx context.Context, live *Resource[T, P], trim func(*T)) *Watched[T, P] {
	source := cache.NewListWatchFromClient(live.client, live.resource.Resource, "", fields.Everything())
	informer := cache.NewSharedInformer(source, P(new(T)), 0)
	transform := Trimmed[T, P](trim)
	_ = informer.SetTransform(transform) // fails only once the informer runs
	return &Watched[T, P]{live: live, informer: informer, trim: transform, start: sync.OnceFunc(func() { go informer.RunWithContext(ctx) })}
}

// All may lag behind the API server, which it asks until the watch has caught up. Callers must not change the objects.
func (w *Watched[T, P]) All(ctx context.Context) ([]*T, error) {
	w.start()
	if !w.informer.HasSynced() {
		return w.Now(ctx)
	}
	var items []*T
	for _, item := range w.informer.GetStore().List() {
		if object, ok := item.(P); ok {
			items = append(items, object)
		}
	}
	return items, nil
}

// Now asks the API server. It does so by pages, so that few objects are ever whole in memory.
func (w *Watched[T, P]) Now(ctx context.Context) ([]*T, error) {
	var all []*T
	for options := (metav1.ListOptions{Limit: 500}); ; {
		items, next, err := w.live.page(ctx, "", options)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			_, _ = w.trim(P(item)) // in place, and never fails
		}
		if all, options.Continue = append(all, items...), next; next == "" {
			return all, nil
		}
	}
}
