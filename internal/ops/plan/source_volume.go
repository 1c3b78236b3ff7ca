package plan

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
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// fromVolumes gives the members PVs that exist already.
var fromVolumes = source{choose: (*planner).chooseVolume}

func (s *planner) chooseVolume(ctx context.Context, _ *plannedMember, one *plannedClaim) error {
	name := s.swap.Spec.From.Volumes[one.claim.Name]
	if name == "" {
		return Refuse(reasons.Source, "no PV is named for claim %s, and all claims of a member go together", one.claim.Name)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return Refuse(reasons.Source, "PV %q does not exist: no PV can have that name", name)
	}
	for claim, other := range s.swap.Spec.From.Volumes {
		if other == name && claim != one.claim.Name {
			return Refuse(reasons.Source, "PV %q is named for more than one claim", name)
		}
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, s.c, "", name)
	if err == nil {
		err = CheckFree(ctx, s.c, pv, name, s.swap.Namespace)
	}
	if err != nil {
		return err
	}
	var all corev1.PersistentVolumeList
	if err := s.c.List(ctx, &all); err != nil {
		return err
	}
	if err := cmp.Or(retention.Serves(pv, one.claim), retention.InUseElsewhere(pv, one.pv.Name, lookup.Pointers(all.Items))); err != nil {
		return Refuse(reasons.Source, "%v", err)
	}
	named := slices.Collect(maps.Values(s.swap.Spec.From.Volumes))
	for _, other := range lookup.Pointers(all.Items) {
		if slices.Contains(named, other.Name) && retention.Twins(pv, other) {
			return Refuse(reasons.Source, "PVs %q and %q have the same volume, which cannot go behind two claims", name, other.Name)
		}
	}
	one.planned.NewVolume, one.planned.NewVolumeRef, one.reach = &v1alpha1.Volume{Name: pv.Name, UID: pv.UID}, pv.Spec.ClaimRef, placement.Reaches(pv)
	one.given, one.planned.StorageClass = pv, volume.GetPersistentVolumeClass(pv)
	return nil
}

// CheckFree refuses a PV that is in use, on its way out, or another namespace's.
func CheckFree(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, name, namespaceName string) error {
	if pv == nil || pv.DeletionTimestamp != nil {
		return Refuse(reasons.Source, "PV %q does not exist; if it was kept, it has expired", name)
	}
	note, err := retention.Read(pv)
	if err != nil {
		return Refuse(reasons.Source, "%v", err)
	}
	if ref := pv.Spec.ClaimRef; ref != nil && ref.UID != "" {
		if ref.UID != pv.UID { // a tombstone is no claim, and is in a namespace that a user may not read
			if claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, ref.Namespace, ref.Name); err != nil {
				return err
			} else if claim != nil && claim.UID == ref.UID {
				return Refuse(reasons.Source, "PV %q belongs to a claim", name)
			}
		}
		if pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			return Refuse(reasons.Source, "PV %q has lost its claim under the reclaim policy %s, so its data may be gone already", name, pv.Spec.PersistentVolumeReclaimPolicy)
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
	if err := retention.MayGoTo(pv, note, namespace, record); err != nil {
		return Refuse(reasons.Source, "%v", err)
	}
	return nil
}
