package controller

import (
	"context"
	"errors"

	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// The cache's indexes.
const (
	// byVolume finds records and Mount holds by [volumes.Volume.Hash].
	byVolume = "volume"
	// byNode finds Mount holds by their Node's name.
	byNode = "node"
	// byAttachment finds Mount holds by the name that their VolumeAttachment would have.
	byAttachment = "attachment"
	// byNodeID finds Attach holds and VolumeAttachments by driver and node ID.
	byNodeID = "nodeID"
)

// nodeIDAnnotation is put on a VolumeAttachment by the attacher, before it calls the driver.
const nodeIDAnnotation = "csi.alpha.kubernetes.io/node-id"

func addIndexes(ctx context.Context, mgr manager.Manager) error {
	ofKind := func(kind v1alpha1.HoldKind, key func(*v1alpha1.VolumeHold) string) func(*v1alpha1.VolumeHold) string {
		return func(hold *v1alpha1.VolumeHold) string {
			if hold.Spec.Kind != kind {
				return ""
			}
			return key(hold)
		}
	}
	return errors.Join(
		watches.Index(ctx, mgr, byVolume, func(r *v1alpha1.VolumeRecord) string { return r.Labels[v1alpha1.VolumeLabel] }),
		watches.Index(ctx, mgr, watches.RecordsByClaim, func(r *v1alpha1.VolumeRecord) string {
			if r.Spec.Claim == nil {
				return ""
			}
			return string(r.Spec.Claim.UID)
		}),
		watches.Index(ctx, mgr, byVolume, ofKind(v1alpha1.MountHold, func(h *v1alpha1.VolumeHold) string { return ledger.KeyOf(h).Hash() })),
		watches.Index(ctx, mgr, byNode, ofKind(v1alpha1.MountHold, func(h *v1alpha1.VolumeHold) string { return h.Spec.Node })),
		watches.Index(ctx, mgr, byAttachment, ofKind(v1alpha1.MountHold, attachmentOf)),
		watches.Index(ctx, mgr, byNodeID, ofKind(v1alpha1.AttachHold, holdNodeID)),
		watches.Index(ctx, mgr, byNodeID, attachmentNodeID),
	)
}

func attachmentOf(hold *v1alpha1.VolumeHold) string {
	return volumes.AttachmentName(ledger.KeyOf(hold).Volume, hold.Spec.Node)
}

func holdNodeID(hold *v1alpha1.VolumeHold) string { return hold.Spec.Driver + "/" + hold.Spec.Node }

func attachmentNodeID(attachment *storagev1.VolumeAttachment) string {
	return attachment.Spec.Attacher + "/" + attachment.Annotations[nodeIDAnnotation]
}
