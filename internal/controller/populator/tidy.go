package populator

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// leftovers is what the cache has of the populator's work for one claim's name. It may lag.
type leftovers struct {
	scratches corev1.PersistentVolumeClaimList
	requests  v1alpha1.VolumeRecordList
	pvs       []*corev1.PersistentVolume
}

func (l *leftovers) none() bool { return len(l.scratches.Items)+len(l.requests.Items)+len(l.pvs) == 0 }

func (p *populator) findLeftovers(ctx context.Context, name types.NamespacedName) (*leftovers, error) {
	left, forName := &leftovers{}, client.MatchingFields{byRealClaim: name.String()}
	var err error
	left.pvs, err = p.volumes(ctx, forName)
	return left, cmp.Or(err, p.Cache.Trimmed.List(ctx, &left.scratches, forName), p.Cache.List(ctx, &left.requests, forName))
}

// tidy removes all that the waiting claim does not need. waiting is nil if no claim of the name waits.
// It tells whether something is left that no watch will report on.
func (p *populator) tidy(ctx context.Context, left *leftovers, waiting *corev1.PersistentVolumeClaim) (unfinished bool, err error) {
	needed := func(o client.Object) bool {
		return waiting != nil && o.GetLabels()[v1alpha1.PopulatesLabel] == string(waiting.UID)
	}
	var errs []error
	for _, cached := range slices.DeleteFunc(lookup.Pointers(left.scratches.Items), func(c *corev1.PersistentVolumeClaim) bool { return needed(c) }) {
		scratch, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, p.Client, cached.Namespace, cached.Name)
		if scratch != nil && scratch.UID == cached.UID {
			var gone bool
			gone, err = p.deleteScratch(ctx, scratch)
			unfinished = unfinished || !gone
		}
		errs = append(errs, err)
	}
	for _, pv := range left.pvs {
		errs = append(errs, destroy.Abandoned(ctx, p.Client, pv, p.Cache.Trimmed, p.Namespace))
	}
	for _, request := range lookup.Pointers(left.requests.Items) {
		if !needed(request) {
			errs = append(errs, p.Ledger.DropRecord(ctx, request))
		}
	}
	return unfinished, errors.Join(errs...)
}

// parking is a claim that never exists. An idle PV that a scratch claim has taken stays reserved for it until an admin
// frees it. Kubernetes would otherwise give it to the real claim, or to another namespace with whatever a pod has written to it.
func parking(claim types.NamespacedName) v1alpha1.Claim {
	return v1alpha1.Claim{Namespace: claim.Namespace, Name: pvc.PopulatingName(v1alpha1.Claim{Name: claim.Name, UID: "00000000"})}
}

// deleteScratch tells whether the scratch claim is on its way out. Its volume stays unharmed.
func (p *populator) deleteScratch(ctx context.Context, scratch *corev1.PersistentVolumeClaim) (bool, error) {
	pv, err := p.volumeOf(ctx, scratch)
	request := gate.DeleteClaim{Claim: scratch}
	switch {
	case err != nil:
	case pv != nil && !population.MadeFor(pv, scratch):
		p.Events.Event(pv, corev1.EventTypeWarning, string(reasons.ScratchFailed), "Kubernetes bound it to a scratch claim of the populator, "+
			"which has no use for it. It stays reserved; to make it Available again, remove its spec.claimRef")
		err = lookup.Patch(ctx, p.Client, pv, func() { retention.Point(pv, parking(realClaim(scratch))) })
	case pv != nil:
		request.PV, err = pv, destroy.RetainScratch(ctx, p.Client, pv)
	case scratch.Spec.VolumeName == "":
		request.Making, err = p.classAtWork(ctx, scratch)
	}
	if err != nil || scratch.DeletionTimestamp != nil {
		return err == nil, err
	}
	refused, err := destroy.Claim(ctx, p.Client, request)
	if refused != nil {
		p.Events.Event(scratch, corev1.EventTypeWarning, string(reasons.ScratchFailed), "it is no longer needed, but stays: "+refused.Message)
	}
	return refused == nil && err == nil, err
}

// volumeOf is the PV that points at a scratch claim, or nil.
func (p *populator) volumeOf(ctx context.Context, scratch *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	points := func(pv *corev1.PersistentVolume) bool {
		return pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == scratch.UID
	}
	cached, err := p.volumes(ctx, client.MatchingFields{byRealClaim: indexKey(scratch)})
	if err != nil {
		return nil, err
	}
	name := scratch.Spec.VolumeName
	if unbound := sift.First(cached, points); name == "" && unbound != nil {
		name = unbound.Name
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, p.Client, "", name)
	if pv == nil || !points(pv) {
		return nil, err
	}
	return pv, nil
}

// classAtWork is the class of a scratch claim with no volume, unless the driver is known not to be making one.
func (p *populator) classAtWork(ctx context.Context, scratch *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, error) {
	failure, err := pvc.LastFailure(ctx, p.Client, scratch)
	if err != nil || failure.Over() {
		return nil, err
	}
	return lookup.Find[storagev1.StorageClass](ctx, p.Cache, "", volume.GetPersistentVolumeClaimClass(scratch))
}
