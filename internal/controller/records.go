package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// records gives every PV a record, keeps the timelines, and prunes. A request names both a PV and its record.
type records struct {
	*env
	// last has each deleted PV's final state, by name, until its record has taken note.
	last sync.Map
}

func (e *env) addRecords(_ context.Context, mgr manager.Manager) error {
	r := &records{env: e}
	return builder.ControllerManagedBy(mgr).Named("records").For(&v1alpha1.VolumeRecord{}).
		Watches(&corev1.PersistentVolume{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.Funcs{
			DeleteFunc: func(d event.DeleteEvent) bool {
				if pv, ok := d.Object.(*corev1.PersistentVolume); ok && !d.DeleteStateUnknown && !volumes.IsSecond(pv) {
					r.last.Store(pv.Name, pv)
				}
				return true
			},
		})).
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(r.ofClaim)).
		Watches(&appsv1.StatefulSet{}, watches.ThroughClaims(e.cache, r.ofClaim), builder.WithPredicates(watches.Later, predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.VolumeHold{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []reconcile.Request {
			if hold, ok := o.(*v1alpha1.VolumeHold); ok {
				requests := watches.Requests(ctx, e.cache, &v1alpha1.VolumeRecordList{}, byVolume, ledger.KeyOf(hold).Hash())
				return append(requests, e.migratedPVs(ctx, hold)...)
			}
			return nil
		}), builder.WithPredicates(predicate.Funcs{UpdateFunc: func(u event.UpdateEvent) bool { return u.ObjectOld.GetUID() != u.ObjectNew.GetUID() }})).
		Complete(r)
}

func (r *records) ofClaim(ctx context.Context, o client.Object) []reconcile.Request {
	requests := watches.Requests(ctx, r.cache, &v1alpha1.VolumeRecordList{}, watches.RecordsByClaim, string(o.GetUID()))
	if claim, ok := o.(*corev1.PersistentVolumeClaim); ok && claim.Spec.VolumeName != "" {
		requests = append(requests, reconcile.Request{NamespacedName: types.NamespacedName{Name: claim.Spec.VolumeName}})
	}
	return requests
}

func (r *records) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	record, err := lookup.Find[v1alpha1.VolumeRecord](ctx, r.cache, "", request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	if record == nil || record.Spec.Cluster != r.cluster {
		record = &v1alpha1.VolumeRecord{}
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.cache.Trimmed, "", request.Name)
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case pv != nil && volumes.IsSecond(pv):
		return reconcile.Result{}, r.dropSecond(ctx, record)
	case pv != nil:
		r.last.Delete(request.Name)
		return reconcile.Result{}, r.follow(ctx, record, pv)
	}
	again, err := r.withoutPV(ctx, request.Name, record)
	if errors.Is(err, ledger.ErrConflict) {
		return reconcile.Result{}, nil // the record has changed, and the watch brings it back
	} else if err != nil {
		return reconcile.Result{}, err
	}
	r.last.Delete(request.Name)
	return reconcile.Result{RequeueAfter: again}, nil
}

// dropSecond removes the record that a second PV has from before a swap replaced it. The disk's record is that of its other PV.
func (r *records) dropSecond(ctx context.Context, record *v1alpha1.VolumeRecord) error {
	if record.Name == "" {
		return nil
	}
	// The cache may not show yet that the PV has become its disk's owner.
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.live, "", record.Name)
	if pv == nil || !volumes.IsSecond(pv) {
		return err
	}
	return r.ledger.DropRecord(ctx, record)
}

// edit asks the API server only if change would alter the cached record.
func (r *records) edit(ctx context.Context, name string, cached *v1alpha1.VolumeRecord, change func(*v1alpha1.VolumeRecord)) error {
	changed := cached.DeepCopy()
	change(changed)
	if equality.Semantic.DeepEqual(cached, changed) {
		return nil
	}
	_, err := r.ledger.EditKnownRecord(ctx, name, cached, func(record *v1alpha1.VolumeRecord) error {
		change(record)
		return nil
	})
	return err
}

func (r *records) follow(ctx context.Context, record *v1alpha1.VolumeRecord, pv *corev1.PersistentVolume) error {
	seen, err := r.see(ctx, pv)
	if err != nil {
		return err
	}
	if replaced(record, pv) {
		// The name is the new PV's now, so what is known of the earlier disk moves to one of its own.
		earlier := record.DeepCopy()
		notePVGone(earlier, nil)
		name := ledger.RecordName(record.Name + "/" + string(record.Status.PV.UID))
		if err := r.edit(ctx, name, &v1alpha1.VolumeRecord{}, func(moved *v1alpha1.VolumeRecord) { moved.Spec, moved.Status = earlier.Spec, earlier.Status }); err != nil {
			return err
		}
	}
	return r.edit(ctx, pv.Name, record, seen.apply)
}

func (r *records) see(ctx context.Context, pv *corev1.PersistentVolume) (sight, error) {
	seen := sight{pv: pv, zoneKey: r.zoneKey}
	var held v1alpha1.VolumeHoldList
	if err := r.cache.List(ctx, &held, client.MatchingFields{byVolume: volumes.HeldUnder(pv).Hash()}); err != nil {
		return seen, err
	}
	for _, hold := range held.Items {
		if hold.Spec.Cluster == r.cluster {
			seen.holder = hold.Spec.Node
		}
	}
	ref := pv.Spec.ClaimRef
	if ref == nil {
		return seen, nil
	}
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, r.cache.Trimmed, ref.Namespace, ref.Name)
	if !volumes.Bound(claim, pv) {
		return seen, err
	}
	slot, err := lookup.Slot(ctx, r.cache.Trimmed, claim)
	if slot != nil {
		seen.member = slot.Stored()
	}
	seen.claim = claim
	return seen, err
}

// withoutPV settles or prunes a record whose PV has gone or never came. It returns when to look again.
func (r *records) withoutPV(ctx context.Context, name string, record *v1alpha1.VolumeRecord) (time.Duration, error) {
	stored, _ := r.last.Load(name)
	last, _ := stored.(*corev1.PersistentVolume)
	switch {
	case record.Status.State == v1alpha1.Deleted:
		return r.prune(ctx, record)
	case record.Status.State == v1alpha1.LeftBehind && last == nil, record.Spec.Driver == "" && last == nil:
		return 0, nil
	case record.Status.PV == nil && last == nil:
		if left := r.settle - time.Since(record.CreationTimestamp.Time); left > 0 {
			return left, nil
		}
		if c := record.Spec.Claim; c != nil {
			if claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, r.live, c.Namespace, c.Name); err != nil || (claim != nil && claim.UID == c.UID && claim.Spec.VolumeName == "") {
				return 0, err
			}
		}
	}
	if pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.live, "", name); pv != nil || err != nil {
		return 0, err
	}
	return 0, r.edit(ctx, name, record, func(record *v1alpha1.VolumeRecord) {
		if last != nil {
			sight{pv: last, zoneKey: r.zoneKey}.apply(record)
		}
		notePVGone(record, last)
	})
}

func (r *records) prune(ctx context.Context, record *v1alpha1.VolumeRecord) (time.Duration, error) {
	if expiry, ok := record.Expiry(r.retention); !ok {
		return 0, nil
	} else if left := time.Until(expiry); left > 0 {
		return left, nil
	}
	// The record of a named restore is what keeps it from happening twice, for as long as its set lives.
	if policy.InitialSnapshot(record.Restored()).Named() && record.Spec.Claim != nil {
		set, err := lookup.Find[appsv1.StatefulSet](ctx, r.live, record.Spec.Claim.Namespace, record.Spec.Member.Set)
		if err != nil || (set != nil && set.UID == record.Spec.Member.SetUID) {
			return r.repeat, err
		}
	}
	return 0, r.ledger.DropRecord(ctx, record)
}
