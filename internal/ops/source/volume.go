package source

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// givenVolumes puts PVs that exist already behind the claims.
type givenVolumes struct{ empty }

func (givenVolumes) Traits() Traits                      { return Traits{Given: true} }
func (givenVolumes) Prepare(context.Context, Run) error  { return nil }
func (givenVolumes) Describe(*v1alpha1.SwapClaim) string { return "as it was" }

func (s givenVolumes) Choose(ctx context.Context, one *Claim) error {
	name := s.swap.Spec.From.Volumes[one.PVC.Name]
	if name == "" {
		return step.Refuse(reasons.Source, "no PV is named for claim %s, and all claims of a member go together", one.PVC.Name)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return step.Refuse(reasons.Source, "PV %q does not exist: no PV can have that name", name)
	}
	for claim, other := range s.swap.Spec.From.Volumes {
		if other == name && claim != one.PVC.Name {
			return step.Refuse(reasons.Source, "PV %q is named for more than one claim", name)
		}
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, s.c, "", name)
	if err == nil {
		err = checkFree(ctx, s.c, pv, name, s.swap.Namespace)
	}
	if err != nil {
		return err
	}
	var all corev1.PersistentVolumeList
	if err := s.c.List(ctx, &all); err != nil {
		return err
	}
	if err := cmp.Or(retention.CheckServes(pv, one.PVC), retention.CheckNoTwinInUse(pv, one.Planned.OldVolume.Name, lookup.Pointers(all.Items))); err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	named := slices.Collect(maps.Values(s.swap.Spec.From.Volumes))
	for _, other := range lookup.Pointers(all.Items) {
		if slices.Contains(named, other.Name) && retention.Twins(pv, other) {
			return step.Refuse(reasons.Source, "PVs %q and %q have the same volume, which cannot go behind two claims", name, other.Name)
		}
	}
	one.Planned.NewVolume, one.Planned.NewVolumeRef, one.Reach = &v1alpha1.Volume{Name: pv.Name, UID: pv.UID}, pv.Spec.ClaimRef, placement.Reaches(pv)
	one.Given, one.Size, one.Planned.StorageClass = pv, *pv.Spec.Capacity.Storage(), volume.GetPersistentVolumeClass(pv)
	one.Planned.Shape, err = s.earlierShape(ctx, pv, one.PVC.Name)
	return err
}

// earlierShape is what claim asked for when it last had pv, if a swap has changed that since. Otherwise it is nil.
func (s givenVolumes) earlierShape(ctx context.Context, pv *corev1.PersistentVolume, claim string) (*v1alpha1.ClaimShape, error) {
	note, err := retention.Read(pv)
	if note == nil {
		return nil, err
	}
	earlier, err := lookup.Find[v1alpha1.VolumeSwap](ctx, s.c, s.swap.Namespace, note.ReplacedBy)
	if earlier == nil {
		return nil, err
	}
	for _, was := range earlier.Status.Claims {
		if was.Name == claim && was.OldVolume.UID == pv.UID && was.Shape != nil {
			return pvc.OriginalShape(was, pv)
		}
	}
	return nil, nil
}

// LockNew checks again, since the PV may have expired or been bound since Check.
func (s givenVolumes) LockNew(ctx context.Context, r Run, _ *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	return r.LockGiven(ctx, pv, func() error { return checkFree(ctx, s.c, pv, pv.Name, s.swap.Namespace) })
}

// CheckNew refuses a given volume that has been bound under another PV since Check.
func (s givenVolumes) CheckNew(ctx context.Context, r Run, planned *v1alpha1.SwapClaim) error {
	pv, err := step.NeedVolume(ctx, s.c, planned.NewVolume)
	if err != nil {
		return err
	}
	all, err := r.CachedVolumes(ctx)
	if err != nil {
		return err
	}
	if err := retention.CheckNoTwinInUse(pv, planned.OldVolume.Name, all); err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	return nil
}

// checkFree refuses a PV that is in use, on its way out, or another namespace's.
func checkFree(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, name, namespaceName string) error {
	if pv == nil || pv.DeletionTimestamp != nil {
		return step.NoSuchVolume(name)
	}
	note, err := retention.Read(pv)
	if err := cmp.Or(err, retention.CheckWhole(pv, note)); err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	if ref := pv.Spec.ClaimRef; ref != nil && ref.UID != "" {
		if ref.UID != pv.UID { // a tombstone is no claim, and is in a namespace that a user may not read
			if claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, ref.Namespace, ref.Name); err != nil {
				return err
			} else if claim != nil && claim.UID == ref.UID && browsing.IsLent(pv) {
				return step.Refuse(reasons.Source, "PV %q is being browsed in pod %s; end that browse, or delete that pod", name, browsing.ClaimOf(pv).Pod)
			} else if claim != nil && claim.UID == ref.UID {
				return step.Refuse(reasons.Source, "PV %q belongs to a claim", name)
			}
		}
		if pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			return step.Refuse(reasons.Source, "PV %q has lost its claim under the reclaim policy %s, so its data may be gone already", name, pv.Spec.PersistentVolumeReclaimPolicy)
		}
	}
	namespace := &corev1.Namespace{}
	if err := c.Get(ctx, client.ObjectKey{Name: namespaceName}, namespace); err != nil {
		return err
	}
	record, err := lookup.Find[v1alpha1.VolumeRecord](ctx, c, "", name)
	if err != nil {
		return err
	}
	return retention.CheckNamespace(pv, note, namespace, record)
}
