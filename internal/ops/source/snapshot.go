package source

import (
	"context"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// snapshotData gives the members the data of snapshots that exist already.
type snapshotData struct{ empty }

func (snapshotData) Traits() Traits { return Traits{} }

// Check warns of a clone that may go on needing its original, as Longhorn's and ZFS's do.
func (s snapshotData) Check(_ context.Context, members []*Member) (found Findings, _ error) {
	for _, m := range members {
		for _, one := range m.Claims {
			if s.swap.Spec.CloneOf != nil && !one.Profile.SnapshotsOutliveVolume {
				found.Warnings = []string{fmt.Sprintf("Driver %q is not known to keep snapshots apart from their volumes. "+
					"Read the copy's data before you delete the original or its snapshot.", one.Driver())}
			}
		}
	}
	return found, nil
}

func (snapshotData) Prepare(ctx context.Context, r Run) error {
	if err := restoreVolumes(ctx, r); err != nil {
		return err
	}
	return r.TryMounts(ctx)
}

func (s snapshotData) Choose(ctx context.Context, one *Claim) error {
	if err := s.chooseClass(ctx, one); err != nil {
		return err
	}
	var list snapshotv1.VolumeSnapshotList
	if err := s.c.List(ctx, &list, client.InNamespace(s.swap.SourceNamespace())); err != nil {
		return SnapshotsMissing(err)
	}
	snapshot, err := pick(lookup.Pointers(list.Items), s.swap.Spec.From.Data(), one)
	if err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	content, err := lookup.Find[snapshotv1.VolumeSnapshotContent](ctx, s.c, "", snapshots.ContentName(snapshot))
	if err != nil {
		return err
	}
	target := snapshots.Target{Driver: one.Driver(), Mode: ptr.Deref(one.PVC.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)}
	if _, err := snapshots.Handle(snapshot, content, target); err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	if err := s.chooseRestoringClass(ctx, one); err != nil {
		return err
	}
	one.Planned.VolumeSnapshot = snapshot.Name
	if size := snapshot.Status.RestoreSize; size != nil && size.Cmp(one.Size) > 0 {
		one.Size = *size
		// The volume has grown since the template was written, and a quota counts only what a claim asks for.
		if one.PV == nil && size.Cmp(*one.PVC.Status.Capacity.Storage()) > 0 {
			one.Planned.Shape = shapeOf(one, one.Planned.StorageClass, one.Driver())
		}
	}

	if zonal, err := isZonal(ctx, s.c, snapshots.ClassName(snapshot, content)); !zonal {
		return err
	}
	var records v1alpha1.VolumeRecordList
	source := volumes.Volume{Driver: content.Spec.Driver, ID: ptr.Deref(content.Spec.Source.VolumeHandle, "")}
	err = s.c.List(ctx, &records, client.MatchingLabels{v1alpha1.VolumeLabel: source.Hash()})
	for _, record := range records.Items {
		if len(record.Status.Topology) > 0 {
			one.Reach = placement.In(record.Status.Topology)
		}
	}
	return err
}

func pick(shelf snapshots.Shelf, from v1alpha1.CustomSource, one *Claim) (*snapshotv1.VolumeSnapshot, error) {
	claim := one.PVC.Name
	switch name := from.VolumeSnapshots[claim]; {
	case from.Snapshot != "":
		return shelf.Part(from.Snapshot, one.Slot)
	case name != "":
		return shelf.Find(name)
	}
	return nil, fmt.Errorf("no VolumeSnapshot is named for claim %s, and all claims of a member go together", claim)
}

// restoreVolumes probes first, since a driver restores over whatever is in the new volume's folder.
func restoreVolumes(ctx context.Context, r Run) error {
	if err := r.Probe(ctx); err != nil {
		return err
	}
	return r.MakeVolumes(ctx)
}

// SnapshotOf is nil for a new volume that is made from no snapshot.
func SnapshotOf(planned *v1alpha1.SwapClaim) *v1alpha1.Source {
	if planned.VolumeSnapshot == "" {
		return nil
	}
	return &v1alpha1.Source{VolumeSnapshot: planned.VolumeSnapshot}
}
