package source

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

// DropUncutSnapshots deletes the snapshots that the driver has refused a move. They hold nothing, and would keep their claims from being replaced.
func DropUncutSnapshots(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) error {
	var own snapshotv1.VolumeSnapshotList
	if err := c.List(ctx, &own, client.InNamespace(swap.Namespace), ownLabel(swap)); err != nil && !lookup.KindMissing(err) {
		return err
	}
	for _, snapshot := range lookup.Pointers(own.Items) {
		if _, err := destroy.Snapshot(ctx, c, gate.UncutSnapshot{Snapshot: snapshot, Swap: swap.UID}); err != nil {
			return err
		}
	}
	return nil
}
