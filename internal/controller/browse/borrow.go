package browse

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// borrow returns a kept volume once it is bound to the browse's claim. Only the PV's claimRef changes, so the volume
// keeps its time and its member. That write is conditional, so an expiry, a purge, a swap or a reuse that comes first wins.
func (j *job) borrow(ctx context.Context, i int) (*corev1.PersistentVolume, error) {
	wanted, named := j.request.Volumes[i], j.request.Mounted(j.pod.Name, i)
	claim, claimErr := j.claim(ctx, named)
	pv, pvErr := lookup.Find[corev1.PersistentVolume](ctx, j.Client, "", wanted.PV)
	switch err := cmp.Or(claimErr, pvErr); {
	case err != nil:
		return nil, err
	case pv == nil:
		return nil, step.NoSuchVolume(wanted.PV)
	case volumes.Bound(claim, pv) && claim.Status.Phase == corev1.ClaimBound:
		return pv, nil
	case claim == nil || pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != claim.UID:
		if claim, err = j.lend(ctx, wanted, pv, named, claim); err != nil {
			return nil, err
		}
	}
	// Kubernetes has met the claim before the PV pointed at it, and only a change spares it the wait for a resync.
	err := lookup.Patch(ctx, j.Client, claim, func() {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, pvc.NudgeAnnotation, time.Now().UTC().Format(time.RFC3339))
	})
	if err != nil && !apierrors.IsConflict(err) {
		return nil, err
	}
	return nil, step.Waiting("claim %s to be bound to PV %s", claim.Name, pv.Name)
}

// lend points pv at claim, which it creates if that is nil.
func (j *job) lend(
	ctx context.Context, wanted browsing.Volume, pv *corev1.PersistentVolume, named browsing.Claim, claim *corev1.PersistentVolumeClaim,
) (*corev1.PersistentVolumeClaim, error) {
	err := j.checkLendable(ctx, wanted, pv)
	if err == nil && claim == nil {
		claim, err = j.createLoan(ctx, named, pv)
	}
	if err != nil {
		return nil, err
	}
	return claim, lookup.Patch(ctx, j.Client, pv, func() { retention.Point(pv, v1alpha1.ClaimFor(claim)) })
}

// checkLendable begins with the namespace, so that a stranger learns nothing else about the PV.
func (j *job) checkLendable(ctx context.Context, wanted browsing.Volume, pv *corev1.PersistentVolume) error {
	if !metav1.HasLabel(j.pod.ObjectMeta, v1alpha1.BorrowsLabel) {
		return step.Refuse(reasons.Source, "only a pod with the label %s may have a kept volume", v1alpha1.BorrowsLabel)
	}
	namespace, namespaceErr := lookup.Find[corev1.Namespace](ctx, j.Client, "", j.pod.Namespace)
	record, recordErr := lookup.Find[v1alpha1.VolumeRecord](ctx, j.Client, "", pv.Name)
	all, allErr := j.allVolumes(ctx)
	if err := cmp.Or(namespaceErr, recordErr, allErr); err != nil || namespace == nil {
		return cmp.Or(err, step.Refuse(reasons.Source, "the namespace has gone"))
	}
	note, unreadable := retention.Read(pv)
	if err := cmp.Or(retention.CheckNamespace(pv, note, namespace, record), unreadable); err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	if ref := pv.Spec.ClaimRef; browsing.IsLent(pv) {
		earlier, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, j.Client, ref.Namespace, ref.Name)
		if err != nil {
			return err
		}
		if earlier == nil || earlier.DeletionTimestamp != nil {
			return step.Waiting("an earlier browse to give PV %s back", pv.Name)
		}
	}
	if err := browsing.CheckLendable(wanted, pv, note, all); err != nil {
		return step.Refuse(reasons.Source, "%v", err)
	}
	waiter, err := destroy.AwaitedBy(ctx, j.Client, pv, []string{j.pod.Namespace, note.Claim.Namespace})
	if waiter != "" {
		return step.Refuse(reasons.Busy, "PV %q cannot be browsed now: %s", pv.Name, waiter)
	}
	return err
}

// createLoan asks for next to no storage, which spares the quota. Where a LimitRange forbids that, it asks for the PV's size.
func (j *job) createLoan(ctx context.Context, named browsing.Claim, pv *corev1.PersistentVolume) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: j.claimMeta(named), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: pv.Spec.AccessModes, VolumeMode: pv.Spec.VolumeMode, VolumeName: pv.Name,
		StorageClassName: new(volume.GetPersistentVolumeClass(pv)), VolumeAttributesClassName: pv.Spec.VolumeAttributesClassName,
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Mi")}},
	}}
	err := j.Client.Create(ctx, claim)
	if apierrors.IsForbidden(err) && !step.OverQuota(err) {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *pv.Spec.Capacity.Storage()
		err = j.Client.Create(ctx, claim)
	}
	return claim, step.CreationError("a claim for PV "+pv.Name, err)
}
