package inventory

import (
	"context"
	"fmt"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
)

// stored returns a cache's own objects of one kind, which callers must not change.
// A List would copy each, and a scrape would then hold a second cluster in memory.
func stored[T any, P kube.Object[T]](ctx context.Context, from cache.Informers) ([]*T, error) {
	informer, err := from.GetInformer(ctx, P(new(T)))
	if err != nil {
		return nil, err
	}
	shared, ok := informer.(toolscache.SharedInformer)
	if !ok {
		return nil, fmt.Errorf("the cache of %T has no store", new(T))
	}
	items := shared.GetStore().List()
	objects := make([]*T, 0, len(items))
	for _, item := range items {
		if object, ok := item.(P); ok {
			objects = append(objects, object)
		}
	}
	return objects, nil
}
