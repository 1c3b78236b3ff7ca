package controller

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// volumeIsDetached ends a Mount hold whose volume the driver has taken off the holder. Some drivers confirm
// a detach and do nothing, so the driver's profile must say that a detach cuts the node off.
func (h *holds) volumeIsDetached(ctx context.Context, hold *v1alpha1.VolumeHold) (ending, error) {
	name := attachmentOf(hold)
	attachment, err := lookup.Find[storagev1.VolumeAttachment](ctx, h.cache, "", name)
	switch {
	case err != nil:
		return ending{}, err
	case attachment != nil && hold.Status.Attachment != name && callsDriver(attachment):
		// Stored, because once the VolumeAttachment has gone nothing else says what it stood for.
		return ending{}, h.ledger.NoteAttachment(ctx, hold, name)
	case attachment != nil || hold.Status.Attachment != name || !h.onDetach:
		return ending{}, nil
	}
	for _, reader := range []client.Reader{h.cache, h.live} {
		if facts, err := lookup.Profile(ctx, reader, hold.Spec.Driver); err != nil || !facts.DetachFences {
			return ending{}, err
		}
	}
	if attachment, err = lookup.Find[storagev1.VolumeAttachment](ctx, h.live, "", name); attachment != nil || err != nil {
		return ending{}, err
	}
	return ending{reason: "Detached", cause: "the driver has detached it from that node"}, nil
}

// callsDriver tells a real attach from attachRequired: true alone. The attacher adds its finalizer
// only for a driver with ControllerPublish, and removes it only once that driver confirms the detach.
func callsDriver(attachment *storagev1.VolumeAttachment) bool {
	return slices.ContainsFunc(attachment.Finalizers, func(f string) bool { return strings.HasPrefix(f, "external-attacher/") })
}

// noAttachmentIsLeft ends an Attach hold for which no detach will ever be sent.
// It needs no profile: a node that may still write is covered by its Mount hold.
func (h *holds) noAttachmentIsLeft(ctx context.Context, hold *v1alpha1.VolumeHold) (ending, error) {
	var attachments storagev1.VolumeAttachmentList
	if err := h.cache.List(ctx, &attachments, client.MatchingFields{byNodeID: holdNodeID(hold)}); err != nil {
		return ending{}, err
	}
	if left, err := h.anyIsFor(ctx, hold, attachments.Items); left || err != nil {
		return ending{}, err
	}
	if err := h.live.List(ctx, &attachments); err != nil {
		return ending{}, err
	}
	if left, err := h.anyIsFor(ctx, hold, attachments.Items); left || err != nil {
		return ending{again: h.repeat}, err // one with no node ID would go unnoticed
	}
	return ending{reason: "NoAttachment", cause: "no VolumeAttachment is left for it"}, nil
}

// anyIsFor errs towards yes: where an attachment does not show its node ID or its volume's, it may be the one.
func (h *holds) anyIsFor(ctx context.Context, hold *v1alpha1.VolumeHold, attachments []storagev1.VolumeAttachment) (bool, error) {
	for _, attachment := range attachments {
		if id, known := attachment.Annotations[nodeIDAnnotation]; attachment.Spec.Attacher != hold.Spec.Driver || (known && id != hold.Spec.Node) {
			continue
		}
		if attachment.Name == volumes.AttachmentName(ledger.KeyOf(hold).Volume, attachment.Spec.NodeName) {
			return true, nil
		}
		pv, err := lookup.Find[corev1.PersistentVolume](ctx, h.cache.Trimmed, "", ptr.Deref(attachment.Spec.Source.PersistentVolumeName, ""))
		if err != nil || pv == nil || pv.Spec.CSI == nil || pv.Spec.CSI.VolumeHandle == hold.Spec.VolumeID {
			return true, err
		}
	}
	return false, nil
}
