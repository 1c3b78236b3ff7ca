package controller

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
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

// cacheOptions leaves out the bulky parts that nothing reads from the cache. A cached PV is the
// base of merge patches, so its annotations stay whole: a patch that emptied them would erase the rest too.
func cacheOptions() cache.Options {
	return cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Node{}: {Transform: kube.Trimmed(func(node *corev1.Node) {
				node.Annotations = nil
				node.Status = corev1.NodeStatus{Conditions: slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type != corev1.NodeReady })}
			})},
			&appsv1.StatefulSet{}: {Transform: kube.Trimmed(func(set *appsv1.StatefulSet) {
				delete(set.Annotations, corev1.LastAppliedConfigAnnotation)
				set.Spec.Template = corev1.PodTemplateSpec{}
			})},
			&corev1.PersistentVolumeClaim{}: {Transform: kube.Trimmed(func(claim *corev1.PersistentVolumeClaim) {
				claim.Annotations, claim.Spec.Resources = nil, corev1.VolumeResourceRequirements{}
				claim.Status = corev1.PersistentVolumeClaimStatus{Phase: claim.Status.Phase}
			})},
			&corev1.PersistentVolume{}: {Transform: kube.Trimmed(func(pv *corev1.PersistentVolume) {
				if pv.Spec.CSI != nil {
					pv.Spec.CSI.VolumeAttributes = volumes.PlaceAttributes(pv.Spec.CSI.VolumeAttributes)
				}
			})},
		},
	}
}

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
