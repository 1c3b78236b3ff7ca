package keep

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

const (
	// byNotedClaim finds PVs by the namespace and name of the claim in their note.
	byNotedClaim = "notedClaim"
	// byReusingNamespace finds the kept PVs that a set in a namespace could get back.
	byReusingNamespace = "reusingNamespace"
)

// Add makes mgr look after kept volumes.
func Add(ctx context.Context, mgr manager.Manager, c Config) error {
	err := watches.Index(ctx, mgr, byNotedClaim, func(pv *corev1.PersistentVolume) string {
		if note, _ := retention.Read(pv); note != nil {
			return note.Claim.Namespace + "/" + note.Claim.Name
		}
		return ""
	})
	if err != nil {
		return err
	}
	err = watches.Index(ctx, mgr, byReusingNamespace, func(pv *corev1.PersistentVolume) string {
		if note, _ := retention.Read(pv); note.Kept() && note.Reusable() {
			return note.Claim.Namespace
		}
		return ""
	})
	if err != nil {
		return err
	}
	edited := builder.WithPredicates(watches.Later, predicate.Or[client.Object](predicate.AnnotationChangedPredicate{}, predicate.GenerationChangedPredicate{}))
	// At a start every PV is looked at anyway, so of the objects that are new only those that ask matter.
	keepFor := func(o client.Object) string { return o.GetAnnotations()[v1alpha1.KeepForAnnotation] }
	asksKeep := builder.WithPredicates(watches.Later, predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return keepFor(e.Object) != "" },
		UpdateFunc: func(e event.UpdateEvent) bool { return keepFor(e.ObjectOld) != keepFor(e.ObjectNew) },
		DeleteFunc: func(event.DeleteEvent) bool { return false },
	})
	return builder.ControllerManagedBy(mgr).Named("keep").For(&corev1.PersistentVolume{}).
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(c.ofClaim)).
		Watches(&appsv1.StatefulSet{}, watches.ThroughClaims(c.Cache, c.ofClaim), edited).
		Watches(&appsv1.StatefulSet{}, handler.EnqueueRequestsFromMapFunc(c.ofSet), edited).
		Watches(&appsv1.StatefulSet{}, handler.EnqueueRequestsFromMapFunc(c.ofMounter), edited).
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(c.ofMounter), edited).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(c.where(func(pv *corev1.PersistentVolume) string {
			return ptr.Deref(pv.Spec.ClaimRef, corev1.ObjectReference{}).Namespace
		})), asksKeep).
		Watches(&storagev1.StorageClass{}, handler.EnqueueRequestsFromMapFunc(c.where(func(pv *corev1.PersistentVolume) string { return pv.Spec.StorageClassName })), asksKeep).
		Watches(&v1alpha1.VolumeRecord{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		Watches(&v1alpha1.VolumeRecord{}, handler.EnqueueRequestsFromMapFunc(c.ofRefusal)).
		Watches(&v1alpha1.VolumeSwap{}, handler.EnqueueRequestsFromMapFunc(ofSwap)).
		Complete(reconcile.Func(c.reconcile))
}

func named(pv string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Name: pv}}
}

func (c Config) ofClaim(ctx context.Context, o client.Object) []reconcile.Request {
	requests := watches.Requests(ctx, c.Cache, &corev1.PersistentVolumeList{}, byNotedClaim, o.GetNamespace()+"/"+o.GetName())
	if claim, ok := o.(*corev1.PersistentVolumeClaim); ok && claim.Spec.VolumeName != "" {
		requests = append(requests, named(claim.Spec.VolumeName))
	}
	return requests
}

// ofRefusal reaches the volumes that are kept for a claim which a proxy has refused.
func (c Config) ofRefusal(ctx context.Context, o client.Object) []reconcile.Request {
	record, ok := o.(*v1alpha1.VolumeRecord)
	if !ok || !isRefusal(record) {
		return nil
	}
	return watches.Requests(ctx, c.Cache, &corev1.PersistentVolumeList{}, byNotedClaim, record.Spec.Claim.Namespace+"/"+record.Spec.Claim.Name)
}

// ofSet reaches the volumes of members that have no claim yet.
func (c Config) ofSet(ctx context.Context, set client.Object) []reconcile.Request {
	return watches.Requests(ctx, c.Cache, &corev1.PersistentVolumeList{}, byReusingNamespace, set.GetNamespace())
}

// where maps an object to the PVs for which name gives its name.
func (c Config) where(name func(*corev1.PersistentVolume) string) handler.MapFunc {
	return func(ctx context.Context, o client.Object) []reconcile.Request {
		var all corev1.PersistentVolumeList
		_ = c.Cache.Trimmed.List(ctx, &all, client.UnsafeDisableDeepCopy) // a cache that has started does not fail
		var requests []reconcile.Request
		for _, pv := range lookup.Pointers(all.Items) {
			if name(pv) == o.GetName() {
				requests = append(requests, named(pv.Name))
			}
		}
		return requests
	}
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
