package plan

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
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// fromSnapshots gives the members the data of snapshots that exist already.
var fromSnapshots = source{choose: (*planner).chooseSnapshot}

func (s *planner) chooseSnapshot(ctx context.Context, m *plannedMember, one *plannedClaim) error {
	if err := s.chooseClass(ctx, m, one); err != nil {
		return err
	}
	var list snapshotv1.VolumeSnapshotList
	if err := s.c.List(ctx, &list, client.InNamespace(s.swap.Namespace)); err != nil {
		return SnapshotsMissing(err)
	}
	snapshot, err := pick(lookup.Pointers(list.Items), s.swap.Spec.From, member.Slot{Member: m.Member, Template: one.planned.Template})
	if err != nil {
		return Refuse(reasons.Source, "%v", err)
	}
	content, err := lookup.Find[snapshotv1.VolumeSnapshotContent](ctx, s.c, "", snapshots.ContentName(snapshot))
	if err != nil {
		return err
	}
	target := snapshots.Target{Driver: one.class.Provisioner, Mode: ptr.Deref(one.claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)}
	if _, err := snapshots.Handle(snapshot, content, target); err != nil {
		return Refuse(reasons.Source, "%v", err)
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
