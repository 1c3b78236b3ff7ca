// Package lookup finds and patches objects through a controller-runtime client, for the controller and the plugin.
package lookup

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// NewScheme knows every type that the controller or the plugin reads or writes.
func NewScheme() *runtime.Scheme {
	scheme, more := kube.NewScheme(), runtime.NewSchemeBuilder(
		admissionv1.AddToScheme, authenticationv1.AddToScheme, batchv1.AddToScheme, coordinationv1.AddToScheme, policyv1.AddToScheme)
	utilruntime.Must(more.AddToScheme(scheme))
	return scheme
}

// Find returns nil for a missing object.
func Find[T any, P kube.Object[T]](ctx context.Context, reader client.Reader, namespace, name string) (*T, error) {
	if name == "" {
		return nil, nil
	}
	found := new(T)
	if err := reader.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, P(found)); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

// Pointers points at each of a list's items.
func Pointers[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}

// Slot is claim's place in a set, or nil unless it has exactly one. Callers must not change the set.
func Slot(ctx context.Context, reader client.Reader, claim *corev1.PersistentVolumeClaim) (*member.Slot, error) {
	// By name, since a list of the namespace's sets for each of its claims is most of the work of a start.
	var sets []*appsv1.StatefulSet
	for _, name := range member.SetNames(claim.Name) {
		set := &appsv1.StatefulSet{}
		if err := reader.Get(ctx, types.NamespacedName{Namespace: claim.Namespace, Name: name}, set, client.UnsafeDisableDeepCopy); err == nil {
			sets = append(sets, set)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return member.Owner(claim, sets), nil
}

// KindMissing tells whether a list failed for want of a CRD: one that was never there, or one that has been deleted since.
func KindMissing(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// Pods lists those of one namespace.
func Pods(ctx context.Context, c client.Reader, namespace string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.List(ctx, &pods, client.InNamespace(namespace))
	return pods.Items, err
}
