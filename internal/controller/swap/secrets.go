package swap

import (
	"context"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// correctedSuffix makes the names of a corrected PV and its scratch claim from those of the first two.
const correctedSuffix = "-corrected"

// copySecretAnnotations gives a scratch claim the annotations from which its class takes the names of Secrets. class may be nil.
func copySecretAnnotations(scratch *corev1.PersistentVolumeClaim, planned *v1alpha1.SwapClaim, class *storagev1.StorageClass) error {
	original, err := pvc.Original(*planned)
	if err == nil && class != nil {
		maps.Copy(scratch.Annotations, secretrefs.Annotations(class, original))
	}
	return err
}

// correctSecrets returns nil once a claim's new PV, which must be locked, names the claim's Secrets and is bound to its scratch claim.
// A PV's source cannot be edited, so one that names Secrets after the scratch claim is replaced by another PV for the same disk.
// The disk belongs to whichever PV the stored status names, so one write of the status hands it over.
func (r *run) correctSecrets(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if planned.Scratch == nil {
		return nil
	}
	pv, err := step.NeedVolume(ctx, r.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(planned.Scratch.Name, correctedSuffix) {
		corrected := pv.DeepCopy()
		if !secretrefs.Correct(corrected, planned.Scratch.Name, planned.Name) {
			return nil
		}
		scratch := v1alpha1.Scratch{Name: planned.Scratch.Name + correctedSuffix}
		if pv, err = r.createCorrected(ctx, corrected, scratch.Name); err != nil {
			return err
		}
		planned.Scratch, planned.NewVolume = &scratch, &v1alpha1.Volume{Name: pv.Name, UID: pv.UID}
	}
	if err := r.Save(ctx); err != nil {
		return err
	}
	if err := r.makeOnlyPV(ctx, pv); err != nil {
		return err
	}
	return r.bindNew(ctx, planned, pv)
}

// createCorrected stores an edited copy of the first PV as a second PV, which is reserved for scratch. The copy has the swap's lock.
func (r *run) createCorrected(ctx context.Context, pv *corev1.PersistentVolume, scratch string) (*corev1.PersistentVolume, error) {
	if earlier, err := r.otherPV(ctx, pv); earlier != nil || err != nil {
		return earlier, err
	}
	pv.ObjectMeta = metav1.ObjectMeta{Name: pv.Name + correctedSuffix, Labels: pv.Labels, Annotations: pv.Annotations}
	pv.Status = corev1.PersistentVolumeStatus{}
	retention.Point(pv, v1alpha1.Claim{Namespace: r.swap.Namespace, Name: scratch})
	volumes.MakeSecond(pv, v1alpha1.SecondForHandover)
	err := r.Client.Create(ctx, pv)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return nil, step.Refuse(reasons.Claim, "the new volume needs a second PV with the right names of Secrets, which is not admitted: %v", err)
	}
	return pv, err
}
