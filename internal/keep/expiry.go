package keep

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

func (v *volume) whileKept(ctx context.Context) (time.Duration, error) {
	tombstone := kept.Tombstone(v.pv, v.Namespace)
	if ref := v.pv.Spec.ClaimRef; ref == nil || ref.UID == "" {
		return 0, nil // an admin is giving it to a claim by hand
	} else if ref.UID != tombstone.UID {
		if claim, err := v.claim(ctx, v.Client); claim != nil || err != nil {
			return 0, err
		}
		return 0, v.change(ctx, func() { kept.Point(v.pv, tombstone) })
	}
	if wanted, err := v.offer(ctx); wanted || err != nil {
		return v.Recheck, err
	}
	if left := time.Until(v.note.Until.Time); left > 0 {
		return left, nil
	}
	if wanted, err := v.wanted(ctx); wanted || err != nil {
		return v.Recheck, err
	}
	if v.note.Policy != corev1.PersistentVolumeReclaimDelete {
		v.note.LeftBehind = true
		return 0, v.change(ctx, func() { v.note.Write(v.pv) })
	}
	shared, err := v.sharesData(ctx)
	if err != nil {
		return 0, err
	}
	if shared != "" {
		v.Events.Event(v.pv, corev1.EventTypeWarning, string(report.ExpiryBlocked), "its time is up, but it is not deleted: "+shared)
		return v.Recheck, nil
	}
	return 0, v.destroy(ctx)
}

func (v *volume) wantedBySwap(ctx context.Context) (bool, error) {
	var swaps v1alpha1.VolumeSwapList
	err := v.Client.List(ctx, &swaps)
	return slices.ContainsFunc(swaps.Items, func(swap v1alpha1.VolumeSwap) bool {
		return swap.Running() && slices.Contains(slices.Collect(maps.Values(swap.Spec.From.Volumes)), v.pv.Name)
	}), err
}

// wanted tells whether a swap or a claim is waiting for the volume.
func (v *volume) wanted(ctx context.Context) (bool, error) {
	if wanted, err := v.wantedBySwap(ctx); wanted || err != nil {
		return true, err
	}
	if claim, err := v.reusingClaim(ctx, v.Client); claim != nil || err != nil {
		return true, err
	}
	var claims corev1.PersistentVolumeClaimList
	err := v.Client.List(ctx, &claims, client.InNamespace(v.note.Claim.Namespace))
	return slices.ContainsFunc(claims.Items, func(claim corev1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName == v.pv.Name }), err
}

// sharesData says why deleting the volume could take another's data with it. It is empty if not.
func (v *volume) sharesData(ctx context.Context) (string, error) {
	class, err := lookup.Find[storagev1.StorageClass](ctx, v.Client, "", v.pv.Spec.StorageClassName)
	if err != nil {
		return "", err
	}
	var all corev1.PersistentVolumeList
	if err := v.Client.List(ctx, &all); err != nil {
		return "", err
	}
	if cause := kept.SharesData(v.pv, v.lastClaim().Name, class, all.Items); cause != nil {
		return cause.Error(), nil //nolint:nilerr // a cause, not a failure
	}
	return "", nil
}

// destroy hands the volume to the provisioner, whose secrets may be named after the claim that it had.
func (v *volume) destroy(ctx context.Context) error {
	klog.FromContext(ctx).Info("Deleting a kept volume", "pv", v.pv.Name)
	return v.change(ctx, func() {
		last := v.lastClaim()
		last.UID = v.pv.UID
		kept.Point(v.pv, last)
		kept.Erase(v.pv, corev1.PersistentVolumeReclaimDelete)
	})
}

// lastClaim is for a Released PV.
func (v *volume) lastClaim() v1alpha1.Claim {
	if v.note != nil && v.note.Claim.Name != "" {
		return v.note.Claim
	}
	return kept.ClaimOf(v.pv.Spec.ClaimRef)
}
