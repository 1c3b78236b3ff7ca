package browse

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// parked is a claim that never exists. An idle PV that a browse's claim has taken stays reserved for it until an admin
// frees the PV. Anybody can name a claim as a browse does, and write to the PV, so it must not go back on offer.
const parked = "ordinal-browse-parked"

// tidy removes the claims that a browse no longer needs, and the temporary volumes that have lost theirs.
// It tells whether something is left that no watch will report on.
func (r *reconciler) tidy(ctx context.Context, name types.NamespacedName) (unfinished bool, err error) {
	own := client.MatchingFields{byBrowse: name.String()}
	var claims corev1.PersistentVolumeClaimList
	pvs, err := r.allVolumes(ctx, own)
	if err := cmp.Or(err, r.Cache.Trimmed.List(ctx, &claims, own)); err != nil {
		return false, err
	}
	unneeded := lookup.Pointers(claims.Items)
	for _, reader := range []client.Reader{r.pods, r.Client} { // the cache is enough to leave a claim alone
		if len(unneeded) == 0 {
			break
		}
		pod, err := findPod(ctx, reader, name)
		if err != nil {
			return false, err
		}
		if pod != nil { // one that is being deleted may still have its mounts
			status, _ := browsing.ReadStatus(pod)
			unneeded = sift.Only(unneeded, func(c *corev1.PersistentVolumeClaim) bool { return !status.Needs(browsing.ParseClaim(c.Name)) })
		}
	}
	var errs []error
	for _, claim := range unneeded {
		refusal, err := r.deleteClaim(ctx, claim, pvs)
		unfinished, errs = unfinished || refusal != nil, append(errs, err)
	}
	for _, pv := range pvs {
		if browsing.ClaimOf(pv).Temporary() {
			errs = append(errs, destroy.Abandoned(ctx, r.Client, pv, r.Cache.Trimmed, r.Namespace))
		}
	}
	return unfinished, errors.Join(errs...)
}

// deleteClaim leaves the claim's volume unharmed. pvs are the browse's, from the cache.
func (r *reconciler) deleteClaim(ctx context.Context, cached *corev1.PersistentVolumeClaim, pvs []*corev1.PersistentVolume) (*gate.Refusal, error) {
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, r.Client, cached.Namespace, cached.Name)
	if claim == nil || claim.UID != cached.UID || claim.DeletionTimestamp != nil {
		return nil, err
	}
	pv, err := r.volumeOf(ctx, claim, pvs)
	if err != nil {
		return nil, err
	}
	request := gate.DeleteClaim{Claim: claim, PV: pv}
	switch role := browsing.ParseClaim(claim.Name).Role; {
	case pv == nil && role == browsing.Probe:
		request.Making, err = r.classAtWork(ctx, claim)
	case pv == nil:
	case role == browsing.Loan:
		if note, _ := retention.Read(pv); note != nil {
			err = lookup.Patch(ctx, r.Client, pv, func() { note.Write(pv) }) // somebody may have changed its policy meanwhile
		}
	case population.MadeFor(pv, claim):
		err = destroy.RetainScratch(ctx, r.Client, pv)
	default:
		request.PV = nil
		err = lookup.Patch(ctx, r.Client, pv, func() { retention.Point(pv, v1alpha1.Claim{Namespace: claim.Namespace, Name: parked}) })
	}
	if err != nil {
		return nil, err
	}
	return destroy.Claim(ctx, r.Client, request)
}

// volumeOf is the PV that points at claim, or nil.
func (r *reconciler) volumeOf(ctx context.Context, claim *corev1.PersistentVolumeClaim, cached []*corev1.PersistentVolume) (*corev1.PersistentVolume, error) {
	points := func(pv *corev1.PersistentVolume) bool {
		return pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == claim.UID
	}
	name := claim.Spec.VolumeName
	if unbound := sift.First(cached, points); name == "" && unbound != nil {
		name = unbound.Name
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.Client, "", name)
	if pv == nil || !points(pv) {
		return nil, err
	}
	return pv, nil
}

// classAtWork is the class of a claim with no volume, unless the driver is known not to be making one.
func (r *reconciler) classAtWork(ctx context.Context, claim *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, error) {
	failure, err := pvc.LastFailure(ctx, r.Client, claim)
	if err != nil || failure.Over() {
		return nil, err
	}
	return lookup.Find[storagev1.StorageClass](ctx, r.Cache, "", volume.GetPersistentVolumeClaimClass(claim))
}
