package kubeview

import (
	"context"
	"errors"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// AnnotationsOf reads a cluster-scoped object's annotations. A missing object has none.
func AnnotationsOf[T any, P kube.Object[T]](ctx context.Context, source Source[T], name string) (policy.Annotations, error) {
	object, err := Find(ctx, source, "", name)
	if object == nil {
		return nil, err
	}
	return P(object).GetAnnotations(), nil
}

// Find is Get for an object that need not exist: a missing one is nil, with no error.
func Find[T any](ctx context.Context, source Source[T], namespace, name string) (*T, error) {
	object, err := source.Get(ctx, namespace, name)
	if errors.Is(err, kube.ErrNotFound) {
		return nil, nil
	}
	return object, err
}
