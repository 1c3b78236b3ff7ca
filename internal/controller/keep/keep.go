// Package keep protects the volumes that keep-for or a swap asks it to: it keeps them once they
// lose their claim, gives them to a recreated claim, and applies their own policy at expiry.
package keep

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// Config is what keep needs of the controller.
type Config struct {
	// Client reads live. Whatever lets a volume be deleted is confirmed with it.
	Client client.Client
	Cache  watches.Cache
	Ledger *ledger.Ledger
	Events record.EventRecorder
	// Namespace is the controller's own, for tombstones.
	Namespace string
	// Recheck is how often a volume whose expiry is held up is looked at again.
	Recheck time.Duration
}

// volume is one PV being reconciled. Every write is conditional on the version that was read.
type volume struct {
	Config
	pv   *corev1.PersistentVolume
	note *retention.Note
}

func (c Config) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, c.Cache.Trimmed, "", request.Name)
	if pv == nil || volumes.IsSecond(pv) {
		return reconcile.Result{}, err
	}
	if ref := pv.Spec.ClaimRef; ref != nil && pvc.PopulatedBy(ref.Name) != "" {
		return reconcile.Result{}, nil // the populator hands it on or discards it
	}
	if browsing.ClaimOf(pv).Temporary() {
		return reconcile.Result{}, nil // it is deleted after its browse, whatever keep-for says
	}
	again, err := (&volume{Config: c, pv: pv}).settle(ctx)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{}, nil // the PV has changed, and the watch brings it back
	} else if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// settle returns when to look again.
func (v *volume) settle(ctx context.Context) (time.Duration, error) {
	purged, err := v.purge(ctx)
	if purged || err != nil {
		return 0, err
	}
	if v.note, err = retention.Read(v.pv); err != nil {
		v.Events.Event(v.pv, corev1.EventTypeWarning, string(reasons.BadAnnotation), err.Error())
		return 0, nil
	}
	return v.follow(ctx)
}

// follow takes the volume to its next state.
func (v *volume) follow(ctx context.Context) (time.Duration, error) {
	claim, err := v.claim(ctx, v.Cache.Trimmed)
	if err != nil {
		return 0, err
	}
	bound := volumes.Bound(claim, v.pv) && v.pv.Status.Phase == corev1.VolumeBound
	if v.note != nil && v.note.Swap != nil {
		// The cache is enough to leave the volume alone, since the watch reports the swap's end.
		for _, reader := range []client.Reader{v.Cache, v.Client} {
			swap, err := lookup.Find[v1alpha1.VolumeSwap](ctx, reader, v.note.Swap.Namespace, v.note.Swap.Name)
			if err != nil || (swap != nil && swap.UID == v.note.Swap.UID && swap.Running()) {
				return 0, err
			}
		}
		// Its swap was removed by force, so nobody knows what this volume holds. It never expires.
		v.note.Swap, v.note.LeftBehind = nil, !bound
		return 0, v.change(ctx, func() { v.note.Write(v.pv) })
	}
	if changed, err := v.noteReuse(ctx); changed || err != nil {
		return 0, err // the watch brings the PV back
	}
	switch {
	case bound:
		return v.whileBound(ctx, claim)
	case v.note == nil || v.pv.DeletionTimestamp != nil || v.pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return 0, nil // not ours, or an admin has decided its fate
	case v.note.LeftBehind && browsing.IsLent(v.pv):
		return 0, v.takeBack(ctx)
	case v.note.LeftBehind:
		return 0, nil
	case v.note.Kept():
		return v.whileKept(ctx)
	}
	return 0, v.withoutClaim(ctx)
}

// claim is the one that the PV points at by UID, or nil.
func (v *volume) claim(ctx context.Context, reader client.Reader) (*corev1.PersistentVolumeClaim, error) {
	ref := v.pv.Spec.ClaimRef
	if ref == nil {
		return nil, nil
	}
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, reader, ref.Namespace, ref.Name)
	if claim == nil || claim.UID != ref.UID {
		return nil, err
	}
	return claim, nil
}

func (v *volume) change(ctx context.Context, edit func()) error {
	return lookup.Patch(ctx, v.Client, v.pv, edit)
}

// withoutClaim is for a volume that is neither bound nor kept yet.
func (v *volume) withoutClaim(ctx context.Context) error {
	choice := v.note.AfterLoss(v.pv)
	if choice == retention.Wait {
		return nil
	}
	switch claim, err := v.claim(ctx, v.Client); {
	case claim != nil || err != nil:
		return err
	case choice == retention.Unprotect:
		_, err := destroy.Unprotect(ctx, v.Client, gate.Unprotect{PV: v.pv, Note: v.note, Now: time.Now()})
		return err
	case choice == retention.DropNote:
		return v.change(ctx, func() { delete(v.pv.Annotations, v1alpha1.KeepAnnotation) })
	}
	return v.change(ctx, func() { v.note.KeepLost(v.pv, v.Namespace, time.Now()) })
}

// backOff is how long to wait before another look at something that has been so since a moment.
func (v *volume) backOff(since time.Time) time.Duration {
	return min(time.Second+max(0, time.Since(since))/4, v.Recheck)
}
