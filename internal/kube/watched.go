package kube

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// Watched lists a whole kind from memory. Its watch starts with the first List, so a proxy that
// never provisions never watches.
type Watched[T any, P Object[T]] struct {
	live     *Resource[T, P]
	informer cache.SharedInformer
	start    func()
}

// Watch keeps each object as trim leaves it, until ctx ends.
func Watch[T any, P Object[T]](ctx context.Context, live *Resource[T, P], trim func(*T)) *Watched[T, P] {
	source := cache.NewListWatchFromClient(live.client, live.resource.Resource, "", fields.Everything())
	informer := cache.NewSharedInformer(source, P(new(T)), 0)
	_ = informer.SetTransform(func(item any) (any, error) { // fails only once the informer runs
		if object, ok := item.(P); ok {
			object.SetManagedFields(nil)
			trim(object)
		}
		return item, nil
	})
	return &Watched[T, P]{live: live, informer: informer, start: sync.OnceFunc(func() { go informer.RunWithContext(ctx) })}
}

// All may lag behind the API server, which it asks until the watch has caught up. Callers must not change the objects.
func (w *Watched[T, P]) All(ctx context.Context) ([]*T, error) {
	w.start()
	if !w.informer.HasSynced() {
		return w.live.List(ctx, Filter{})
	}
	var items []*T
	for _, item := range w.informer.GetStore().List() {
		if object, ok := item.(P); ok {
			items = append(items, object)
		}
	}
	return items, nil
}
