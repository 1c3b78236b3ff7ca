package cluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/policy"
)

// Scopes reads the annotations that can set the mode for claim, which may be nil.
// With an error it returns those that it could read.
func (o *Objects) Scopes(ctx context.Context, driver string, claim *corev1.PersistentVolumeClaim) (policy.Scopes, error) {
	var scopes policy.Scopes
	var driverErr, namespaceErr error
	scopes.Driver, driverErr = AnnotationsOf(ctx, o.Drivers, driver)
	if claim != nil {
		scopes.Claim = claim.Annotations
		scopes.Namespace, namespaceErr = AnnotationsOf(ctx, o.Namespaces, claim.Namespace)
	}
	return scopes, errors.Join(driverErr, namespaceErr)
}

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
