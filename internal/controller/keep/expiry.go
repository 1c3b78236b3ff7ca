package keep

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

func (v *volume) whileKept(ctx context.Context) (time.Duration, error) {
	if ref := v.pv.Spec.ClaimRef; ref == nil || ref.UID != v.pv.UID {
		return 0, v.takeBack(ctx)
	}
	given, again, err := v.offer(ctx)
	if given || err != nil {
		return 0, err
	}
	left := time.Until(v.note.Until.Time)
	if left <= 0 {
		next, err := v.expire(ctx)
		return sooner(next, again), err
	}
	poll, err := v.noteReadiness(ctx)
	if err != nil {
		return 0, err
	}
	next, err := v.beforeExpiry(ctx, left)
	return sooner(next, sooner(poll, again)), err
}

// sooner is the shorter of two waits, of which zero is for ever.
func sooner(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// expire is for a volume whose time is up. It returns when to look again.
func (v *volume) expire(ctx context.Context) (time.Duration, error) {
	waiter, err := v.whoWaits(ctx)
	if err != nil {
		return 0, err
	}
	if (waiter != "") != v.note.Wanted {
		return 0, v.setWanted(ctx, waiter != "")
	}
	if waiter != "" {
		return v.Recheck, v.holdUp(ctx, &gate.Refusal{Reason: gate.InUse, Message: waiter})
	}
	if extended, err := v.extend(ctx); extended || err != nil {
		return 0, err
	}
	if v.note.Policy != corev1.PersistentVolumeReclaimDelete {
		v.note.LeftBehind, v.note.HeldUp = true, nil
		return 0, v.change(ctx, func() { v.note.Write(v.pv) })
	}
	request := gate.Expiry{Now: time.Now()}
	if request.Unready, err = v.unreadyMember(ctx); err != nil {
		return 0, err
	}
	if request.Unclaimed, err = v.unclaimed(ctx, waiter); err != nil {
		return 0, err
	}
	refusal := gate.Decide(request)
	if refusal == nil {
		if request.All, err = allVolumes(ctx, v.Client); err != nil {
			return 0, err
		}
		if refusal, err = v.destroy(ctx, request); refusal == nil {
			return 0, err
		}
	}
	return v.backOff(v.note.Until.Time), v.holdUp(ctx, refusal)
}

// extend gives the volume the rest of a keep-for that has been made longer since it lost its claim.
func (v *volume) extend(ctx context.Context) (extended bool, err error) {
	last := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: v.note.Claim.Namespace, Name: v.note.Claim.Name}}
	if last.Namespace == "" || v.note.Since == nil {
		return false, nil
	}
	w, err := v.wish(ctx, v.Client, last)
	left := time.Until(v.note.Since.Add(w.KeepFor.Value()))
	if err != nil || w.NamespaceUID != v.note.NamespaceUID || left < time.Second {
		return false, err
	}
	return true, v.change(ctx, func() { v.note.Renew(v.pv, time.Now(), left) })
}

// beforeExpiry looks for a waiting member once half of the time has gone, and returns when to look again.
func (v *volume) beforeExpiry(ctx context.Context, left time.Duration) (time.Duration, error) {
	if !v.note.Reusable() {
		return left, nil
	}
	if early := left - v.note.Margin(); early > 0 {
		return early, nil
	}
	waits, err := v.waitingMember(ctx, v.Cache.Trimmed)
	if err == nil && (waits != "") != v.note.Wanted {
		err = v.setWanted(ctx, waits != "")
	}
	return left, err
}

// setWanted renews the volume when a wait for it ends. A claim template, a claim or a swap cannot be
// edited, so whoever corrects one deletes it first, and must not lose the volume by that.
func (v *volume) setWanted(ctx context.Context, wanted bool) error {
	return v.change(ctx, func() {
		v.note.Wanted = wanted
		if wanted {
			v.note.Write(v.pv)
		} else {
			v.note.Renew(v.pv, time.Now(), v.note.Period())
		}
	})
}

// holdUp says why a volume whose time is up stays, in an Event and in the note that list and explain read.
func (v *volume) holdUp(ctx context.Context, refusal *gate.Refusal) error {
	v.Events.Event(v.pv, corev1.EventTypeWarning, string(reasons.ExpiryBlocked), "its time is up, but it is not deleted: "+refusal.Message)
	v.note.HeldUp = &retention.HeldUp{Reason: string(refusal.Reason), Message: refusal.Message}
	return v.change(ctx, func() { v.note.Write(v.pv) })
}

// takeBack returns a kept volume to its tombstone, unless a claim may yet bind it.
func (v *volume) takeBack(ctx context.Context) error {
	ref := v.pv.Spec.ClaimRef
	switch {
	case v.note.GivenAway(v.pv):
		return nil
	case ref.UID == "":
	default:
		if claim, err := v.claim(ctx, v.Client); claim != nil || err != nil {
			return err
		}
		// Another PV's tombstone: this is a copy, as from a backup, and the original's disk may be in use again.
		// The controller that wrote it may have run in another namespace.
		if ref.Name == retention.Tombstone(v.pv, v.Namespace).Name {
			v.note.Policy = corev1.PersistentVolumeReclaimRetain
		}
	}
	return v.change(ctx, func() { v.note.Withdraw(v.pv, v.Namespace) })
}

func (v *volume) destroy(ctx context.Context, request gate.VolumeDeletion) (*gate.Refusal, error) {
	refusal, err := destroy.Volume(ctx, v.Client, request)
	if refusal == nil && err == nil {
		klog.FromContext(ctx).Info("Deleting a kept volume", "pv", v.pv.Name)
	}
	return refusal, err
}
