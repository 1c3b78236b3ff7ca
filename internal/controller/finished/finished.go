// Package finished deletes the swaps and rollouts that have ended, once nothing is left that they could undo.
package finished

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
)

// Config is what the deletions need of the controller.
type Config struct {
	// Client reads live.
	Client client.Client
	Cache  watches.Cache
	// Recheck is the time between looks at what has had its day, and is still needed.
	Recheck time.Duration
}

// Add makes mgr delete them. The right to delete swaps came with the right to read rollouts, so both wait for that.
func Add(mgr manager.Manager, c Config) error {
	return watches.OnceServed(mgr, c.Client, &v1alpha1.VolumeRolloutList{}, func() error {
		return errors.Join(
			builder.ControllerManagedBy(mgr).Named("finished-swaps").For(&v1alpha1.VolumeSwap{}).Complete(reconcile.Func(c.swap)),
			builder.ControllerManagedBy(mgr).Named("finished-rollouts").For(&v1alpha1.VolumeRollout{}).Complete(reconcile.Func(c.rollout)))
	})
}

func (c Config) swap(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	swap, err := lookup.Find[v1alpha1.VolumeSwap](ctx, c.Cache, request.Namespace, request.Name)
	if swap == nil || swap.Status.Step != v1alpha1.StepDone {
		return reconcile.Result{}, err
	}
	// An older controller has noted the end only in the condition.
	ended := cmp.Or(swap.Status.Ended, new(swap.Outcome().LastTransitionTime))
	return c.settle(ctx, swap, ended, func() (bool, error) {
		if could, err := c.couldGoBack(ctx, swap); could || err != nil {
			return true, err
		}
		if swap.Status.Switched == nil {
			if guards, err := c.guardsEarlier(ctx, swap, swap.Spec); guards || err != nil {
				return true, err
			}
		}
		var rollouts v1alpha1.VolumeRolloutList
		err := c.Cache.List(ctx, &rollouts, client.InNamespace(swap.Namespace), client.UnsafeDisableDeepCopy)
		if err != nil || slices.ContainsFunc(rollouts.Items, func(r v1alpha1.VolumeRollout) bool {
			return string(r.UID) == swap.Labels[v1alpha1.RolloutLabel] && !r.Ended()
		}) {
			return true, err
		}
		return c.wouldRunAgain(ctx, swap, &swap.Spec)
	})
}

func (c Config) rollout(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r, err := lookup.Find[v1alpha1.VolumeRollout](ctx, c.Cache, request.Namespace, request.Name)
	if r == nil || !r.Ended() {
		return reconcile.Result{}, err
	}
	return c.settle(ctx, r, r.Status.Ended, func() (bool, error) {
		var swaps v1alpha1.VolumeSwapList
		err := c.Cache.List(ctx, &swaps, client.InNamespace(r.Namespace), client.MatchingLabels{v1alpha1.RolloutLabel: string(r.UID)})
		if err != nil || len(swaps.Items) > 0 {
			return true, err
		}
		if guards, err := c.guardsEarlier(ctx, r, r.Spec.Swap); guards || err != nil {
			return true, err
		}
		return c.wouldRunAgain(ctx, r, &r.Spec.Swap)
	})
}

// settle deletes what has had its day, unless it is still needed.
func (c Config) settle(
	ctx context.Context, finished client.Object, ended *metav1.Time, needed func() (bool, error),
) (reconcile.Result, error) {
	if ended.IsZero() || finished.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, nil
	}
	if left := rollout.FinishedFor - time.Since(ended.Time); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	if still, err := needed(); err != nil {
		return reconcile.Result{}, err
	} else if still {
		return reconcile.Result{RequeueAfter: c.Recheck}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(c.Client.Delete(ctx, finished, client.Preconditions{UID: new(finished.GetUID())}))
}

func (c Config) couldGoBack(ctx context.Context, swap *v1alpha1.VolumeSwap) (bool, error) {
	for _, claim := range swap.Status.Claims {
		pv, err := lookup.Find[corev1.PersistentVolume](ctx, c.Client, "", claim.OldVolume.Name)
		if err != nil || rollout.CouldGoBack(swap, claim, pv) {
			return true, err
		}
	}
	return false, nil
}

// guardsEarlier tells whether an undo of the latest change would reach an earlier swap, which may be days old, once latest has gone.
func (c Config) guardsEarlier(ctx context.Context, latest client.Object, spec v1alpha1.SwapSpec) (bool, error) {
	var swaps v1alpha1.VolumeSwapList
	err := c.Cache.List(ctx, &swaps, client.InNamespace(latest.GetNamespace()), client.UnsafeDisableDeepCopy)
	for _, swap := range lookup.Pointers(swaps.Items) {
		if swap.CreationTimestamp.After(latest.GetCreationTimestamp().Time) || !rollout.Overlap(swap.Spec, spec) {
			continue
		}
		if could, err := c.couldGoBack(ctx, swap); could || err != nil {
			return true, err
		}
	}
	return false, err
}

// wouldRunAgain tells whether something would create a swap or rollout anew, and find a claim that it names.
// A claim stays the same through a failure, and through a growth in place. One that a swap has created may be missing again some day.
func (c Config) wouldRunAgain(ctx context.Context, object client.Object, spec *v1alpha1.SwapSpec) (bool, error) {
	// The cache has no managed fields.
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil || !rollout.ComesBack(object) {
		return false, client.IgnoreNotFound(err)
	}
	if len(spec.Replaces) == 0 {
		return true, nil
	}
	for name, uid := range spec.Replaces {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Client, object.GetNamespace(), name)
		if err != nil || (claim != nil && claim.UID == uid) {
			return true, err
		}
	}
	return false, nil
}
