package swap

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// addOrphanClaims frees the claims that a swap has left under its finalizer, as when the swap was removed by force.
func addOrphanClaims(mgr manager.Manager, config Config) error {
	return builder.ControllerManagedBy(mgr).Named("swap-claims").
		For(&corev1.PersistentVolumeClaim{}, builder.WithPredicates(predicate.NewPredicateFuncs(workload.Held[client.Object]))).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, config.Cache.Trimmed, request.Namespace, request.Name)
			if claim == nil || !workload.Held(claim) {
				return reconcile.Result{}, err
			}
			if err := config.freeOrphanClaim(ctx, claim); err != nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{RequeueAfter: longestSleep * config.Poll}, nil
		}))
}

// freeOrphanClaim waits until a PV is reserved for a deleted claim: a GitOps tool would otherwise make it anew, and empty.
func (c Config) freeOrphanClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	// The cache is enough to leave the claim alone.
	for _, reader := range []client.Reader{c.Cache, c.Client} {
		var swaps v1alpha1.VolumeSwapList
		if err := reader.List(ctx, &swaps, client.InNamespace(claim.Namespace)); err != nil {
			return err
		}
		if slices.ContainsFunc(swaps.Items, func(s v1alpha1.VolumeSwap) bool {
			return s.Running() && s.Status.ClaimsHeld && s.Spec.Replaces[claim.Name] != ""
		}) {
			return nil
		}
	}
	namespace, err := lookup.Find[corev1.Namespace](ctx, c.Cache, "", claim.Namespace)
	if err != nil {
		return err
	}
	var pvs corev1.PersistentVolumeList
	if err := c.Cache.Trimmed.List(ctx, &pvs, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	reserved := slices.ContainsFunc(lookup.Pointers(pvs.Items), func(pv *corev1.PersistentVolume) bool {
		return pv.Spec.ClaimRef != nil && pv.Status.Phase == corev1.VolumeAvailable &&
			retention.ClaimOf(pv.Spec.ClaimRef) == v1alpha1.Claim{Namespace: claim.Namespace, Name: claim.Name}
	})
	if claim.DeletionTimestamp != nil && !reserved && namespace != nil && namespace.DeletionTimestamp == nil {
		c.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.SwapFailed),
			"its swap ended halfway; give the PV that has its data a claimRef with only this claim's namespace and name. "+
				"The finalizer %s then comes off, and you can create the claim again", v1alpha1.SwapFinalizer)
		return nil
	}
	// A pod that is still held would keep the claim from going, and would itself wait for the claim to be bound.
	var held corev1.PodList
	if err := c.Client.List(ctx, &held, client.InNamespace(claim.Namespace), client.HasLabels{v1alpha1.SwapLabel}); err != nil {
		return err
	}
	for _, pod := range lookup.Pointers(held.Items) {
		if !member.Mounts(&pod.Spec, claim.Name) {
			continue
		}
		if err := workload.Free(ctx, c.Client, pod); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(lookup.Patch(ctx, c.Client, claim, func() { controllerutil.RemoveFinalizer(claim, v1alpha1.SwapFinalizer) }))
}
