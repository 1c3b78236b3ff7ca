package keep

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

func (v *volume) whileKept(ctx context.Context) (time.Duration, error) {
	if ref := v.pv.Spec.ClaimRef; ref == nil || ref.UID != v.pv.UID {
		return 0, v.takeBack(ctx)
	}
	given, again, err := v.offer(ctx)
	if given || err != nil {
		return 0, err
	}
	if left := time.Until(v.note.Until.Time); left > 0 {
		next, err := v.beforeExpiry(ctx, left)
		return min(next, cmp.Or(again, next)), err
	}
	switch waits, err := v.whoWaits(ctx); {
	case err != nil:
		return 0, err
	case (waits != "") != v.note.Wanted:
		return 0, v.setWanted(ctx, waits != "")
	case waits != "":
		return cmp.Or(again, v.holdUp(waits)), nil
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
		return v.holdUp(shared), nil
	}
	return 0, v.destroy(ctx)
}

// beforeExpiry looks for a waiting member once half of the time has gone, and returns when to look again.
func (v *volume) beforeExpiry(ctx context.Context, left time.Duration) (time.Duration, error) {
	if !v.note.Reusable() {
		return left, nil
	}
	if early := left - v.note.Margin(); early > 0 {
		return early, nil
	}
	waits, err := v.waitingMember(ctx, v.Cache)
	if err == nil && (waits != "") != v.note.Wanted {
		err = v.setWanted(ctx, waits != "")
	}
	return left, err
}

// setWanted renews the volume when a wait for it ends. A claim template, a claim or a swap cannot be
// edited, so whoever corrects one deletes it first, and must not lose the volume by that.
func (v *volume) setWanted(ctx context.Context, wanted bool) error {
	return v.change(ctx, func() {
		if v.note.Wanted = wanted; wanted {
			v.note.Write(v.pv)
		} else {
			v.note.Renew(v.pv, v.note.Period())
		}
	})
}

func (v *volume) holdUp(cause string) time.Duration {
	v.Events.Event(v.pv, corev1.EventTypeWarning, string(report.ExpiryBlocked), "its time is up, but it is not deleted: "+cause)
	return v.Recheck
}

// takeBack returns a kept volume to its tombstone, unless a claim may yet bind it.
func (v *volume) takeBack(ctx context.Context) error {
	ref := v.pv.Spec.ClaimRef
	switch {
	case ref == nil:
		return nil // an admin is giving it away by hand
	case ref.UID == "":
		// So is one who reserves it. But if an offer's claim binds another volume, Kubernetes clears
		// the UID too, and any later claim of that name would get this one, whatever its namespace's UID.
		if !v.note.Offered || ref.Namespace != v.note.Claim.Namespace || ref.Name != v.note.Claim.Name {
			return nil
		}
	case ref.Name == kept.Tombstone(v.pv, v.Namespace).Name && ref.Namespace == v.Namespace:
		// Another PV's tombstone: this is a copy, as from a backup, and the original's disk may be in use again.
		v.note.Policy = corev1.PersistentVolumeReclaimRetain
	default:
		if claim, err := v.claim(ctx, v.Client); claim != nil || err != nil {
			return err
		}
	}
	return v.change(ctx, func() { v.note.Withdraw(v.pv, v.Namespace) })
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
	if cause := kept.SharesData(v.pv, kept.LastClaim(v.pv, v.note).Name, class, all.Items); cause != nil {
		return cause.Error(), nil //nolint:nilerr // a cause, not a failure
	}
	return "", nil
}

// destroy hands the volume to the provisioner, whose secrets may be named after the claim that it had.
func (v *volume) destroy(ctx context.Context) error {
	klog.FromContext(ctx).Info("Deleting a kept volume", "pv", v.pv.Name)
	return v.change(ctx, func() {
		last := kept.LastClaim(v.pv, v.note)
		last.UID = v.pv.UID
		kept.Point(v.pv, last)
		kept.Erase(v.pv, corev1.PersistentVolumeReclaimDelete)
	})
}
