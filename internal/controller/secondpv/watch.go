// Package secondpv gives each stand-in claim its second PV, so that a migrated in-tree PV can be snapshotted.
// It holds the real claim while the snapshot is being taken, and removes the stand-in and the second PV afterwards.
package secondpv

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
)

// Config is what the reconciler works with.
type Config struct {
	// Client reads live.
	Client client.Client
	Cache  watches.Cache
}

// byNamespace is the cache's index of stand-ins, of the real claims that are held, and of second PVs.
const byNamespace = "standInNamespace"

// Add makes mgr look after stand-ins. It works on a whole namespace at a time, since one claim can have several.
func Add(ctx context.Context, mgr manager.Manager, c Config) error {
	if err := errors.Join(watches.Index(ctx, mgr, byNamespace, namespaceOfClaim), watches.Index(ctx, mgr, byNamespace, namespaceOfPV)); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("second-pv").
		Watches(&corev1.PersistentVolumeClaim{}, enqueue(namespaceOfClaim)).
		Watches(&corev1.PersistentVolume{}, enqueue(namespaceOfPV)).
		Complete(reconcile.Func(c.reconcile))
}

func namespaceOfClaim(claim *corev1.PersistentVolumeClaim) string {
	if standin.Is(claim) || slices.Contains(claim.Finalizers, v1alpha1.SourceFinalizer) {
		return claim.Namespace
	}
	return ""
}

func namespaceOfPV(pv *corev1.PersistentVolume) string {
	if standin.IsPV(pv) && pv.Spec.ClaimRef != nil {
		return pv.Spec.ClaimRef.Namespace
	}
	return ""
}

func enqueue[T client.Object](namespace func(T) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		if typed, ok := o.(T); ok && namespace(typed) != "" {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: namespace(typed)}}}
		}
		return nil
	})
}
