package populator

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/decision"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// byRealClaim finds scratch claims, their PVs and the populator's requests by the namespace and name of the claim that they are for.
const byRealClaim = "populates"

// Add makes mgr serve the claims that ask for the populator.
func Add(ctx context.Context, mgr manager.Manager, config Config) error {
	objects := kubeview.Live(ctx, config.API)
	objects.Nodes = cached[corev1.Node](config.nodes)
	objects.CSINodes = cached[storagev1.CSINode](config.csiNodes)
	p := &populator{Config: config, maker: decision.NewMaker(config.Ledger, objects)}
	if err := errors.Join(
		watches.Index(ctx, mgr, byRealClaim, func(claim *corev1.PersistentVolumeClaim) string { return indexKey(claim) }),
		watches.Index(ctx, mgr, byRealClaim, func(pv *corev1.PersistentVolume) string { return indexKey(pv) }),
		watches.Index(ctx, mgr, byRealClaim, func(record *v1alpha1.VolumeRecord) string { return indexKey(record) }),
		mgr.Add(manager.RunnableFunc(config.register)),
	); err != nil {
		return err
	}
	changed := predicate.Or[client.Object](predicate.AnnotationChangedPredicate{}, predicate.GenerationChangedPredicate{})
	// The populator is the one that changes its requests.
	notUpdated := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }}
	return builder.ControllerManagedBy(mgr).Named("populator").
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(concerned)).
		Watches(&corev1.PersistentVolume{}, handler.EnqueueRequestsFromMapFunc(config.ofVolume)).
		Watches(&v1alpha1.VolumeRecord{}, handler.EnqueueRequestsFromMapFunc(concerned), builder.WithPredicates(notUpdated)).
		Watches(&appsv1.StatefulSet{}, watches.ThroughClaims(config.Cache, concerned), builder.WithPredicates(watches.Later, changed)).
		Complete(p)
}

// realClaim names the claim for which the populator has made an object. The name is empty for any other object.
func realClaim(o client.Object) types.NamespacedName {
	switch typed := o.(type) {
	case *corev1.PersistentVolumeClaim:
		if typed.Labels[v1alpha1.PopulatesLabel] != "" {
			return types.NamespacedName{Namespace: typed.Namespace, Name: pvc.PopulatedBy(typed.Name)}
		}
	case *corev1.PersistentVolume:
		if ref := typed.Spec.ClaimRef; ref != nil {
			return types.NamespacedName{Namespace: ref.Namespace, Name: pvc.PopulatedBy(ref.Name)}
		}
	case *v1alpha1.VolumeRecord:
		if claim := typed.Spec.Claim; claim != nil && typed.Name == requestName(claim.UID) {
			return types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
		}
	}
	return types.NamespacedName{}
}

func indexKey(o client.Object) string {
	if name := realClaim(o); name.Name != "" {
		return name.String()
	}
	return ""
}

// concerned names the claim that a change of o matters to, if any.
func concerned(_ context.Context, o client.Object) []reconcile.Request {
	name := realClaim(o)
	if claim, ok := o.(*corev1.PersistentVolumeClaim); ok && v1alpha1.UsesPopulator(&claim.Spec) {
		name = client.ObjectKeyFromObject(claim)
	}
	if name.Name == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: name}}
}

// ofVolume also reaches the claim that a PV is reserved for, or bound to.
func (c Config) ofVolume(ctx context.Context, o client.Object) []reconcile.Request {
	if pv, ok := o.(*corev1.PersistentVolume); ok && pv.Spec.ClaimRef != nil && realClaim(pv).Name == "" {
		claim, key := &corev1.PersistentVolumeClaim{}, client.ObjectKey{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}
		if c.Cache.Trimmed.Get(ctx, key, claim, client.UnsafeDisableDeepCopy) == nil && population.Reserved(pv, claim) {
			return concerned(ctx, claim)
		}
	}
	return concerned(ctx, o)
}

// cached is a census from the manager's cache, which spares the controller a second copy of each node.
type cached[T any] func(context.Context) ([]*T, error)

func (c cached[T]) All(ctx context.Context) ([]*T, error) { return c(ctx) }
func (c cached[T]) Now(ctx context.Context) ([]*T, error) { return c(ctx) }

// The callers of these three must not change what they get.

func (c Config) nodes(ctx context.Context) ([]*corev1.Node, error) {
	var all corev1.NodeList
	err := c.Cache.Trimmed.List(ctx, &all, client.UnsafeDisableDeepCopy)
	return lookup.Pointers(all.Items), err
}

func (c Config) csiNodes(ctx context.Context) ([]*storagev1.CSINode, error) {
	var all storagev1.CSINodeList
	err := c.Cache.List(ctx, &all, client.UnsafeDisableDeepCopy)
	return lookup.Pointers(all.Items), err
}

func (c Config) volumes(ctx context.Context, options ...client.ListOption) ([]*corev1.PersistentVolume, error) {
	var all corev1.PersistentVolumeList
	err := c.Cache.Trimmed.List(ctx, &all, append(options, client.UnsafeDisableDeepCopy)...)
	return lookup.Pointers(all.Items), err
}
