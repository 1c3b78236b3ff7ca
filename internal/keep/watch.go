package keep

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
)

// byNotedClaim finds PVs by the namespace and name of the claim in their note.
const byNotedClaim = "notedClaim"

// Add makes mgr look after kept volumes.
func Add(ctx context.Context, mgr manager.Manager, c Config) error {
	err := lookup.Index(ctx, mgr, byNotedClaim, func(pv *corev1.PersistentVolume) string {
		if note, _ := kept.Read(pv); note != nil {
			return note.Claim.Namespace + "/" + note.Claim.Name
		}
		return ""
	})
	if err != nil {
		return err
	}
	edited := builder.WithPredicates(predicate.Or[client.Object](predicate.AnnotationChangedPredicate{}, predicate.GenerationChangedPredicate{}))
	return builder.ControllerManagedBy(mgr).Named("keep").For(&corev1.PersistentVolume{}).
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(c.ofClaim)).
		Watches(&appsv1.StatefulSet{}, handler.EnqueueRequestsFromMapFunc(c.ofSet), edited).
		Watches(&v1alpha1.VolumeSwap{}, handler.EnqueueRequestsFromMapFunc(ofSwap)).
		Complete(reconcile.Func(c.reconcile))
}

func named(pv string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Name: pv}}
}

func (c Config) ofClaim(ctx context.Context, o client.Object) []reconcile.Request {
	requests := lookup.Requests(ctx, c.Cache, &corev1.PersistentVolumeList{}, byNotedClaim, o.GetNamespace()+"/"+o.GetName())
	if claim, ok := o.(*corev1.PersistentVolumeClaim); ok && claim.Spec.VolumeName != "" {
		requests = append(requests, named(claim.Spec.VolumeName))
	}
	return requests
}

func (c Config) ofSet(ctx context.Context, o client.Object) []reconcile.Request {
	var requests []reconcile.Request
	if set, ok := o.(*appsv1.StatefulSet); ok {
		claims, _ := lookup.ClaimsOf(ctx, c.Cache, set) // a cache that has started does not fail
		for _, claim := range claims {
			requests = append(requests, c.ofClaim(ctx, claim)...)
		}
	}
	return requests
}

func ofSwap(_ context.Context, o client.Object) []reconcile.Request {
	var requests []reconcile.Request
	if swap, ok := o.(*v1alpha1.VolumeSwap); ok {
		for _, pv := range swap.Spec.From.Volumes {
			requests = append(requests, named(pv))
		}
		for _, claim := range swap.Status.Claims {
			if requests = append(requests, named(claim.OldVolume.Name)); claim.NewVolume != nil {
				requests = append(requests, named(claim.NewVolume.Name))
			}
		}
	}
	return requests
}
