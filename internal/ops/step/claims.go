package step

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Volume returns nil if the PV has gone, even if another has its name.
func Volume(ctx context.Context, c client.Reader, named *v1alpha1.Volume) (*corev1.PersistentVolume, error) {
	if named == nil {
		return nil, nil
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, c, "", named.Name)
	if pv == nil || pv.UID != named.UID {
		return nil, err
	}
	return pv, nil
}

// NeedVolume is [Volume] for a PV without which the swap cannot go on.
func NeedVolume(ctx context.Context, c client.Reader, named *v1alpha1.Volume) (*corev1.PersistentVolume, error) {
	pv, err := Volume(ctx, c, named)
	if err == nil && (pv == nil || pv.DeletionTimestamp != nil) {
		return nil, Refuse(reasons.Claim, "PV %q was deleted during the swap", named.Name)
	}
	return pv, err
}

// Each runs do for every claim of the swap, so that they make headway together. A refusal outranks a wait.
func Each(ctx context.Context, swap *v1alpha1.VolumeSwap, do func(context.Context, *v1alpha1.SwapClaim) error) error {
	return Together(ctx, lookup.Pointers(swap.Status.Claims), do)
}

// Together is [Each] for any list.
func Together[T any](ctx context.Context, all []T, do func(context.Context, T) error) error {
	var first error
	for _, one := range all {
		err := do(ctx, one)
		if err != nil && !Waits(err) {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}

// OldVolume is a claim's old PV, with its driver's profile.
func OldVolume(ctx context.Context, c client.Reader, planned *v1alpha1.SwapClaim) (*corev1.PersistentVolume, profile.Profile, error) {
	pv, err := NeedVolume(ctx, c, &planned.OldVolume)
	if err != nil {
		return nil, profile.Profile{}, err
	}
	driver, err := lookup.Profile(ctx, c, volumes.Identity(pv).Driver)
	return pv, driver, err
}
