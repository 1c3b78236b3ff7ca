package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

const (
	needsSnapshots = "it needs a snapshot that restores"
	readScript     = `if [ -e "/0/$RUN" ]; then cat "/0/$RUN"; fi`
)

// trySnapshots makes the three checks of one snapshot of the first volume.
func (r *run) trySnapshots(ctx context.Context) {
	if r.snapshotClass == nil {
		r.skip(ctx, r.noSnapshots, snapshotCheck, otherZoneCheck, outliveCheck, restoreCheck)
		return
	}
	var snapshot *snapshotv1.VolumeSnapshot
	home, away := r.nodes.beside(r.first.pv, r.first.node), r.nodes.inAnotherZone(r.first.pv, r.first.node)
	restores := r.try(ctx, snapshotCheck, func(ctx context.Context) (_ answer, err error) {
		if snapshot, err = r.takeSnapshot(ctx, r.first.claim.Name); err != nil {
			return answer{}, err
		}
		return r.tryRestoring(ctx, "restored", snapshot, home)
	})
	if !restores {
		r.skip(ctx, needsSnapshots, otherZoneCheck, outliveCheck, restoreCheck)
		return
	}
	if len(away) == 0 {
		r.skip(ctx, "no node in a second zone can run the test's pods", otherZoneCheck)
	}
	r.try(ctx, otherZoneCheck, func(ctx context.Context) (answer, error) { return r.tryRestoring(ctx, "elsewhere", snapshot, away) })
	r.try(ctx, outliveCheck, func(ctx context.Context) (answer, error) {
		if err := r.deleteVolumes(ctx); err != nil {
			return answer{}, err
		}
		return r.tryRestoring(ctx, "outlived", snapshot, home)
	})
}

// takeSnapshot returns a ready snapshot of a claim.
func (r *run) takeSnapshot(ctx context.Context, claim string) (*snapshotv1.VolumeSnapshot, error) {
	snapshot := &snapshotv1.VolumeSnapshot{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.name, Name: claim},
		Spec: snapshotv1.VolumeSnapshotSpec{
			VolumeSnapshotClassName: &r.snapshotClass.Name, Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &claim},
		},
	}
	if err := r.create(ctx, "VolumeSnapshot", snapshot); err != nil {
		return nil, err
	}
	lastFine := time.Now()
	return snapshot, r.await(ctx, func(ctx context.Context) error {
		if err := r.API.Get(ctx, client.ObjectKeyFromObject(snapshot), snapshot); err != nil || snapshots.Ready(snapshot) {
			return err
		}
		var failure string
		if snapshot.Status != nil && snapshot.Status.Error != nil {
			failure = ptr.Deref(snapshot.Status.Error.Message, "")
		}
		switch {
		case !isRefusal(failure):
			lastFine = time.Now()
		case time.Since(lastFine) >= r.options.DriverErrorWait:
			return deny("%s", failure)
		}
		if failure != "" {
			return step.Waiting("VolumeSnapshot %s, which last failed with: %s", snapshot.Name, failure)
		}
		return step.Waiting("VolumeSnapshot %s", snapshot.Name)
	})
}

// tryRestoring restores the snapshot for one of nodes, and reads the run's file there.
func (r *run) tryRestoring(ctx context.Context, name string, snapshot *snapshotv1.VolumeSnapshot, nodes []*corev1.Node) (answer, error) {
	if len(nodes) == 0 {
		return answer{}, errors.New("no node that can run the test's pods reaches the first volume")
	}
	claim := r.newClaim(r.name+"-"+name, nodes)
	pvc.FillFrom(claim, snapshot)
	pod := r.newPod(name, readScript, nodes, claim)
	if err := r.create(ctx, "PVC", claim); err != nil {
		return answer{}, err
	}
	if err := r.create(ctx, "pod", pod); err != nil {
		return answer{}, err
	}
	pv, err := r.awaitBound(ctx, claim, pod)
	if err != nil {
		return answer{}, err
	}
	if !slices.ContainsFunc(nodes, placement.Reaches(pv)) {
		return answer{}, deny("the driver made the volume in %s, though it was asked for %s",
			placement.DescribeZones(volumes.Topology(pv), ""), cmp.Or(r.nodes.zone(nodes[0].Name), "node "+nodes[0].Name))
	}
	switch said, err := r.awaitOutput(ctx, pod); {
	case err != nil: // a node that cannot mount says nothing about the snapshot
		return answer{}, inconclusive(err)
	case said != r.name:
		return answer{}, deny("the driver reported success, but the new volume does not have the snapshot's data")
	}
	return answer{detail: "the data was read on node " + r.nodes.describe(pod.Spec.NodeName)}, nil
}

// deleteVolumes also deletes the restored ones, since a driver may keep a snapshot only while a volume depends on it.
func (r *run) deleteVolumes(ctx context.Context) error {
	err := r.await(ctx, func(ctx context.Context) error {
		err := r.removeVolumes(ctx)
		if step.Waits(err) {
			if refusal := r.waitOn(ctx, "", r.first.pv); denied(refusal) {
				return deny("the driver does not delete a volume that has a snapshot: %v", refusal)
			}
		}
		return err
	})
	if why := r.leftPVs[r.first.pv.Name]; err == nil && why != "" {
		return fmt.Errorf("PV %s was not deleted: %s", r.first.pv.Name, why)
	}
	return err
}
