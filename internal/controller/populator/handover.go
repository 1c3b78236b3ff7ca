package populator

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

// handOver points the scratch claim's PV at the real claim, which Kubernetes then binds. The PV never lacks a claim that exists.
func (j *job) handOver(ctx context.Context, scratch *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	if sift.Named(j.storage.PVs, pv.Name) == nil {
		return nil // a cache that lacks this PV may also lack one that was reserved for the claim
	}
	if refused := gate.Decide(gate.Scratch{PV: pv, Profile: j.storage.Profile, All: j.storage.PVs}); refused != nil {
		if err := destroy.RetainScratch(ctx, j.Client, pv); err != nil {
			return err
		}
		return refusal(fmt.Errorf("the new volume may not be separate storage: %s. Its PV %s stays at Retain; "+
			"give the StorageClass a folder for each volume, and delete the claim and its pod", refused.Message, pv.Name))
	}
	if err := j.passDecision(ctx, pv); err != nil {
		return err
	}
	if err := j.correctNode(ctx, scratch, pv); err != nil {
		return err
	}
	return lookup.Patch(ctx, j.Client, pv, func() { retention.Point(pv, v1alpha1.ClaimFor(j.Claim)) })
}

// passDecision makes the volume's record what a proxy would have written for the real claim.
// The member's other claims follow that record, and it keeps a named snapshot from being used twice.
func (j *job) passDecision(ctx context.Context, pv *corev1.PersistentVolume) error {
	request, err := j.Ledger.Record(ctx, requestName(j.Claim.UID))
	if err != nil {
		return err
	}
	wrongZone := ""
	if j.misplaced(pv) {
		// It is handed over all the same, as a proxy returns it: another try would land in the same place.
		where := j.decision.Placement
		wrongZone = fmt.Sprintf("the driver made the volume in %s, though %s asked for %s",
			placement.DescribeZones(volumes.Topology(pv), j.ZoneKey), where.Reason, placement.DescribeZones(where.Topology, j.ZoneKey))
		j.warn(j.Claim, reasons.WrongTopology, wrongZone)
	}
	_, err = j.Ledger.EditRecord(ctx, pv.Name, func(record *v1alpha1.VolumeRecord) error {
		if record.Labels[v1alpha1.PopulatesLabel] == string(j.Claim.UID) {
			return nil
		}
		metav1.SetMetaDataLabel(&record.ObjectMeta, v1alpha1.PopulatesLabel, string(j.Claim.UID))
		passed := j.decision.DeepCopy()
		if proxys := record.Spec.Decision; proxys != nil && proxys.Placement != nil {
			passed.Placement = proxys.Placement // a late retry through the proxy must ask for what it asked before
		}
		record.Spec.Claim, record.Spec.Member, record.Spec.Decision = request.Spec.Claim, request.Spec.Member, passed
		identity, status := volumes.Identity(pv), &record.Status
		record.Spec.Driver, status.VolumeID, status.State, status.Source = identity.Driver, identity.ID, v1alpha1.Created, passed.Source
		if len(status.Topology) == 0 {
			status.Topology, status.Zone = volumes.Topology(pv), placement.ZoneOf(volumes.Topology(pv), j.ZoneKey)
		}
		record.Note(time.Now(), "Created", fmt.Sprintf("volume %q, %s, by the populator", identity.ID, passed.Source.Describe()))
		if wrongZone != "" {
			record.Note(time.Now(), string(reasons.WrongTopology), wrongZone)
		}
		record.NoteBound(time.Now(), *request.Spec.Claim)
		return nil
	})
	return err
}

// correctNode gives the claim a selected node that reaches its volume, since a driver that retires a node finds its claims by that.
func (j *job) correctNode(ctx context.Context, scratch *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	chosen := sift.Named(j.storage.Nodes, j.Claim.Annotations[volume.AnnSelectedNode])
	used := sift.Named(j.storage.Nodes, scratch.Annotations[volume.AnnSelectedNode])
	if chosen == nil || used == nil || placement.Reaches(pv)(chosen) || !placement.Reaches(pv)(used) {
		return nil
	}
	return lookup.Patch(ctx, j.Client, j.Claim, func() { j.Claim.Annotations[volume.AnnSelectedNode] = used.Name })
}
