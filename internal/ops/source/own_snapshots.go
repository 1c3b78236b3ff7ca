package source

import (
	"context"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// takeSnapshot returns nil once a snapshot of the claim, begun in this round, is ready.
func takeSnapshot(ctx context.Context, c client.Client, r Run, swap *v1alpha1.VolumeSwap, planned *v1alpha1.SwapClaim) error {
	if err := r.MakeReadable(ctx, planned); err != nil {
		return err
	}
	if planned.VolumeSnapshot == "" {
		planned.VolumeSnapshot = pvc.ScratchName(swap, planned.Name)
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	snapshot, err := lookup.Find[snapshotv1.VolumeSnapshot](ctx, c, swap.Namespace, planned.VolumeSnapshot)
	switch {
	case err != nil:
		return SnapshotsMissing(err)
	case snapshot == nil:
		planned.FailingSince = nil
		if err := createSnapshot(ctx, c, swap, planned); err != nil {
			return err
		}
		return step.Waiting("snapshot %s to be ready", planned.VolumeSnapshot)
	case snapshot.Labels[v1alpha1.SwapLabel] != string(swap.UID) || snapshot.DeletionTimestamp != nil:
		return step.Refuse(reasons.Source, "VolumeSnapshot %q was deleted or replaced during the swap", snapshot.Name)
	case snapshots.Ready(snapshot):
		found, err := DropStandIn(ctx, c, snapshot) // the quota may have no room for a scratch claim beside it
		if found && err == nil {
			return step.Waiting("the stand-in for claim %s to go", planned.Name)
		}
		return err
	case snapshots.ThroughStandIn(snapshot) && snapshots.ContentName(snapshot) == "":
		if err := awaitStandIn(ctx, c, swap, planned); err != nil {
			return err
		}
	}
	if snapshot.Status != nil && snapshot.Status.Error != nil {
		message := ptr.Deref(snapshot.Status.Error.Message, "")
		// An error stays in the status until the snapshot is ready, also once a later try has cut it.
		if snapshot.Status.CreationTime == nil && r.HasLasted(planned, message) {
			return step.Refuse(reasons.NoSnapshots, "the driver cannot snapshot claim %s: %s", planned.Name, message)
		}
		return step.Waiting("snapshot %s, which last failed with: %s", snapshot.Name, message)
	}
	return step.Waiting("snapshot %s to be ready", snapshot.Name)
}

func createSnapshot(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, planned *v1alpha1.SwapClaim) error {
	snapshot := &snapshotv1.VolumeSnapshot{
		ObjectMeta: metav1.ObjectMeta{Namespace: swap.Namespace, Name: planned.VolumeSnapshot, Labels: ownLabel(swap)},
		Spec: snapshotv1.VolumeSnapshotSpec{
			Source:                  snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: new(pvc.Readable(*planned))},
			VolumeSnapshotClassName: new(planned.SnapshotClass),
		},
	}
	pv, err := step.NeedVolume(ctx, c, &planned.OldVolume)
	if err != nil {
		return err
	}
	if pv.Spec.CSI == nil {
		if err := awaitStandIn(ctx, c, swap, planned); err != nil {
			return err
		}
		TakeThroughStandIn(snapshot, readable(swap, planned))
	}
	if planned.Reader != nil {
		metav1.SetMetaDataAnnotation(&snapshot.ObjectMeta, v1alpha1.ReadForAnnotation, planned.Name)
	}
	return step.CreationError("a snapshot of claim "+planned.Name, c.Create(ctx, snapshot))
}

// awaitStandIn returns nil once the claim's in-tree PV can be snapshotted.
func awaitStandIn(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, planned *v1alpha1.SwapClaim) error {
	source := readable(swap, planned)
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, swap.Namespace, source.Name)
	if err != nil {
		return err
	}
	if claim == nil || claim.UID != source.UID {
		return step.Refuse(reasons.Claim, "claim %s was deleted during the swap", planned.Name)
	}
	standIn, err := AskForStandIn(ctx, c, claim, planned.VolumeSnapshot)
	if err == nil && !standIn.Bound {
		return step.Waiting("a second PV through which to snapshot the in-tree PV of claim %s", planned.Name)
	}
	return err
}

// readable is the claim that has the old volume now.
func readable(swap *v1alpha1.VolumeSwap, planned *v1alpha1.SwapClaim) v1alpha1.Claim {
	if planned.Reader != nil {
		return v1alpha1.Claim{Name: planned.Reader.Name, UID: planned.Reader.UID}
	}
	return v1alpha1.Claim{Name: planned.Name, UID: swap.Spec.Replaces[planned.Name]}
}

func ownLabel(swap *v1alpha1.VolumeSwap) client.MatchingLabels {
	return client.MatchingLabels{v1alpha1.SwapLabel: string(swap.UID)}
}

// keepSnapshots hands the snapshots that this swap took over to expiry. They stay until their member has been Ready.
// originals has, by claim, the PV that the claim was put back on: once the member is Ready on that, they are not needed.
func keepSnapshots(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, originals map[string]string) error {
	var own snapshotv1.VolumeSnapshotList
	if err := c.List(ctx, &own, client.InNamespace(swap.Namespace), ownLabel(swap)); err != nil && !lookup.KindMissing(err) {
		return err
	}
	until := time.Now().Add(swap.Spec.KeepFor.Value()).UTC().Format(time.RFC3339)
	for _, planned := range swap.Status.Claims {
		for _, snapshot := range lookup.Pointers(own.Items) {
			// One that has the annotation has it from an earlier try.
			if snapshots.ClaimOf(snapshot) != planned.Name || metav1.HasAnnotation(snapshot.ObjectMeta, v1alpha1.KeptUntilAnnotation) {
				continue
			}
			err := lookup.Patch(ctx, c, snapshot, func() {
				metav1.SetMetaDataAnnotation(&snapshot.ObjectMeta, v1alpha1.KeptUntilAnnotation, until)
				snapshot.Annotations[v1alpha1.AwaitsReadyAnnotation] = planned.Member
				if pv, putBack := originals[planned.Name]; putBack {
					snapshot.Annotations[v1alpha1.OriginalVolumeAnnotation] = pv
				}
			})
			if client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
