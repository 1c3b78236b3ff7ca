package swap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

const withoutData = "a move with --empty still works, and starts the member on a fresh disk"

// chooseSources finds what each new volume is made from.
func (s *survey) chooseSources(ctx context.Context) error {
	from := s.swap.Spec.From
	for _, named := range []map[string]string{from.Volumes, from.VolumeSnapshots} {
		if len(named) > len(s.swap.Spec.Replaces) {
			return refuse(ReasonSource, "spec.from names more claims than the members have")
		}
	}
	for _, m := range s.seats {
		for _, one := range m.slots {
			var err error
			if from.Volumes != nil {
				err = s.chooseVolume(ctx, one)
			} else if err = s.chooseClass(ctx, one); err == nil && from.Current {
				err = s.chooseSnapshotClass(ctx, one)
			} else if err == nil && !from.Empty {
				err = s.chooseSnapshot(ctx, m, one)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// SnapshotClass is the class with which to snapshot pv: the named one, or else its driver's default or only one.
func SnapshotClass(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, name string) (string, error) {
	if pv.Spec.CSI == nil {
		return "", refuse(ReasonNoSnapshots, "PV %q is an in-tree volume, which Kubernetes cannot snapshot even where it is migrated; "+
			"copy its data to a CSI volume by hand; %s", pv.Name, withoutData)
	}
	var classes snapshotv1.VolumeSnapshotClassList
	if err := c.List(ctx, &classes); err != nil {
		return "", snapshotsMissing(err)
	}
	var all, defaults []string
	for _, class := range classes.Items {
		if class.Driver == pv.Spec.CSI.Driver {
			if all = append(all, class.Name); class.Annotations[defaultSnapshotClass] == "true" {
				defaults = append(defaults, class.Name)
			}
		}
	}
	switch {
	case len(all) == 0:
		return "", refuse(ReasonNoSnapshots, "driver %q has no VolumeSnapshotClass; create one if it supports snapshots; %s", pv.Spec.CSI.Driver, withoutData)
	case slices.Contains(all, name):
		return name, nil
	case name != "":
		return "", refuse(ReasonNoSnapshots, "driver %q has no VolumeSnapshotClass %q; choose from %s", pv.Spec.CSI.Driver, name, strings.Join(all, ", "))
	case len(defaults) == 1:
		return defaults[0], nil
	case len(all) == 1:
		return all[0], nil
	}
	return "", refuse(ReasonNoSnapshots, "driver %q has several VolumeSnapshotClasses (%s); annotate exactly one with %s=true", pv.Spec.CSI.Driver, strings.Join(all, ", "), defaultSnapshotClass)
}

const defaultSnapshotClass = "snapshot.storage.kubernetes.io/is-default-class"

func snapshotsMissing(err error) error {
	if lookup.KindMissing(err) {
		return refuse(ReasonNoSnapshots, "this cluster has no VolumeSnapshots; install the snapshot CRDs and the snapshot controller; %s", withoutData)
	}
	return err
}

func (s *survey) chooseSnapshotClass(ctx context.Context, one *slot) (err error) {
	if one.planned.SnapshotClass, err = SnapshotClass(ctx, s.c, one.pv, ""); err != nil {
		return err
	}
	if driver := one.pv.Spec.CSI.Driver; driver != one.class.Provisioner {
		return refuse(ReasonNoSnapshots, "PV %q is driver %q's and its StorageClass is %q's, which cannot restore its snapshot; %s", one.pv.Name, driver, one.class.Provisioner, withoutData)
	}
	zonal, err := s.zonal(ctx, one.planned.SnapshotClass)
	if zonal {
		one.reach = placement.Reaches(one.pv)
	}
	return err
}

func (s *survey) zonal(ctx context.Context, className string) (bool, error) {
	class, err := lookup.Find[snapshotv1.VolumeSnapshotClass](ctx, s.c, "", className)
	if class == nil {
		return false, err
	}
	zonal, err := policy.SnapshotsAreZonal(class.Annotations)
	if err != nil {
		return false, refuse(ReasonSource, "VolumeSnapshotClass %q: %v", className, err)
	}
	return zonal, nil
}

func (s *survey) chooseSnapshot(ctx context.Context, m *seat, one *slot) error {
	var list snapshotv1.VolumeSnapshotList
	if err := s.c.List(ctx, &list, client.InNamespace(s.swap.Namespace)); err != nil {
		return snapshotsMissing(err)
	}
	snapshot, err := pick(lookup.Pointers(list.Items), s.swap.Spec.From, member.Slot{Member: m.Member, Template: one.planned.Template})
	if err != nil {
		return refuse(ReasonSource, "%v", err)
	}
	content, err := lookup.Find[snapshotv1.VolumeSnapshotContent](ctx, s.c, "", snapshots.ContentName(snapshot))
	if err != nil {
		return err
	}
	target := snapshots.Target{Driver: one.class.Provisioner, Mode: ptr.Deref(one.claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)}
	if _, err := snapshots.Handle(snapshot, content, target); err != nil {
		return refuse(ReasonSource, "%v", err)
	}
	one.planned.VolumeSnapshot = snapshot.Name

	if zonal, err := s.zonal(ctx, snapshots.ClassName(snapshot, content)); !zonal {
		return err
	}
	var records v1alpha1.VolumeRecordList
	source := volumes.Volume{Driver: content.Spec.Driver, ID: ptr.Deref(content.Spec.Source.VolumeHandle, "")}
	err = s.c.List(ctx, &records, client.MatchingLabels{v1alpha1.VolumeLabel: source.Hash()})
	for _, record := range records.Items {
		if len(record.Status.Topology) > 0 {
			one.reach = placement.In(record.Status.Topology)
		}
	}
	return err
}

func pick(shelf snapshots.Shelf, from v1alpha1.SwapSource, slot member.Slot) (*snapshotv1.VolumeSnapshot, error) {
	claim := slot.ClaimName(slot.Template)
	switch name := from.VolumeSnapshots[claim]; {
	case from.Snapshot != "":
		return shelf.Part(from.Snapshot, slot)
	case name != "":
		return shelf.Find(name)
	}
	return nil, fmt.Errorf("no VolumeSnapshot is named for claim %s, and all claims of a member go together", claim)
}

func (s *survey) chooseVolume(ctx context.Context, one *slot) error {
	name := s.swap.Spec.From.Volumes[one.claim.Name]
	if name == "" {
		return refuse(ReasonSource, "no PV is named for claim %s, and all claims of a member go together", one.claim.Name)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return refuse(ReasonSource, "PV %q does not exist: no PV can have that name", name)
	}
	for claim, other := range s.swap.Spec.From.Volumes {
		if other == name && claim != one.claim.Name {
			return refuse(ReasonSource, "PV %q is named for more than one claim", name)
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
	if err := cmp.Or(retention.Serves(pv, one.claim), retention.InUseElsewhere(pv, one.pv.Name, lookup.Pointers(all.Items))); err != nil {
		return refuse(ReasonSource, "%v", err)
	}
	named := slices.Collect(maps.Values(s.swap.Spec.From.Volumes))
	for _, other := range lookup.Pointers(all.Items) {
		if slices.Contains(named, other.Name) && retention.Twins(pv, other) {
			return refuse(ReasonSource, "PVs %q and %q have the same volume, which cannot go behind two claims", name, other.Name)
		}
	}
	one.planned.NewVolume, one.planned.NewVolumeRef, one.reach = &v1alpha1.Volume{Name: pv.Name, UID: pv.UID}, pv.Spec.ClaimRef, placement.Reaches(pv)
	one.given, one.planned.StorageClass = pv, volume.GetPersistentVolumeClass(pv)
	return nil
}

// checkFree refuses a PV that is in use, on its way out, or another namespace's.
func checkFree(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, name, namespaceName string) error {
	if pv == nil || pv.DeletionTimestamp != nil {
		return refuse(ReasonSource, "PV %q does not exist; if it was kept, it has expired", name)
	}
	note, err := retention.Read(pv)
	if err != nil {
		return refuse(ReasonSource, "%v", err)
	}
	if ref := pv.Spec.ClaimRef; ref != nil && ref.UID != "" {
		if ref.UID != pv.UID { // a tombstone is no claim, and is in a namespace that a user may not read
			if claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, ref.Namespace, ref.Name); err != nil {
				return err
			} else if claim != nil && claim.UID == ref.UID {
				return refuse(ReasonSource, "PV %q belongs to a claim", name)
			}
		}
		if pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			return refuse(ReasonSource, "PV %q has lost its claim under the reclaim policy %s, so its data may be gone already", name, pv.Spec.PersistentVolumeReclaimPolicy)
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
		return refuse(ReasonSource, "%v", err)
	}
	return nil
}
