package selftest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// removeVolumes returns nil once the run has no pod and no claim, and only the PVs that the gate lets not go.
func (r *run) removeVolumes(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{r.removeWorkloads, r.removeClaims, r.removePVs} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ownClaims refuses a claim that is not the run's. Its snapshots would not be the run's either.
func (r *run) ownClaims(ctx context.Context) ([]*corev1.PersistentVolumeClaim, error) {
	var claims corev1.PersistentVolumeClaimList
	if err := r.list(ctx, &claims); err != nil {
		return nil, err
	}
	for _, claim := range lookup.Pointers(claims.Items) {
		if volume.GetPersistentVolumeClaimClass(claim) != r.name {
			return nil, &stuckError{fmt.Sprintf("PVC %s in namespace %s is not the selftest's; delete it yourself", claim.Name, r.name)}
		}
	}
	return lookup.Pointers(claims.Items), nil
}

func (r *run) removeClaims(ctx context.Context) error {
	claims, err := r.ownClaims(ctx)
	if len(claims) == 0 {
		return err
	}
	all, err := r.allPVs(ctx)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		if claim.DeletionTimestamp != nil {
			continue
		}
		pv := sift.First(all, func(pv *corev1.PersistentVolume) bool {
			return pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == claim.UID
		})
		if pv == nil {
			err = r.checkNotBeingMade(ctx, claim)
		} else { // a provisioner may ignore the class's policy
			err = lookup.Patch(ctx, r.API, pv, func() { pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain })
		}
		if err != nil {
			return err
		}
		if err := obeyed(destroy.Claim(ctx, r.API, gate.DeleteClaim{Claim: claim, PV: pv})); err != nil {
			return err
		}
	}
	return step.Waiting("PVC %s to go", claims[0].Name)
}

// checkNotBeingMade waits while the driver may be making the claim's volume, whose PV would otherwise come after the clean-up.
func (r *run) checkNotBeingMade(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if !bindsAtOnce(r.copy) && !metav1.HasAnnotation(claim.ObjectMeta, volume.AnnSelectedNode) {
		return nil
	}
	warnings, err := r.warnings(ctx, claim)
	if err != nil || !mayBeProvisioning(warnings, time.Since(claim.CreationTimestamp.Time) > r.options.Timeout/2) {
		return err
	}
	return step.Waiting("the driver to finish the volume of PVC %s, which could be left without a PV if that PVC were deleted now",
		claim.Name)
}

// removePVs notes those that the gate lets not go in r.leftPVs.
func (r *run) removePVs(ctx context.Context) error {
	request := gate.SelftestVolume{Run: r.evidence()}
	var allErr, profileErr, classErr error
	request.All, allErr = r.allPVs(ctx)
	request.Profile, profileErr = lookup.Profile(ctx, r.API, r.copy.Provisioner)
	request.Tried, classErr = lookup.Find[storagev1.StorageClass](ctx, r.API, "", r.copy.Annotations[v1alpha1.SelftestOfAnnotation])
	if err := cmp.Or(allErr, profileErr, classErr); err != nil {
		return err
	}
	r.leftPVs = map[string]string{}
	var going *corev1.PersistentVolume
	for _, pv := range sift.Only(request.All, func(pv *corev1.PersistentVolume) bool { return pv.Spec.StorageClassName == r.name }) {
		request.PV = pv
		switch refusal, err := r.removePV(ctx, request); {
		case err != nil:
			return err
		case refusal == nil || refusal.Reason == gate.InUse:
			going = pv
		default:
			r.leftPVs[pv.Name] = refusal.Message
		}
	}
	if going == nil {
		return nil
	}
	warnings, err := r.warnings(ctx, going)
	if len(warnings) > 0 {
		return step.Waiting("PV %s to go, which last failed with: %s", going.Name, latest(warnings).Message)
	}
	return cmp.Or[error](err, step.Waiting("the driver to delete the volumes"))
}

func (r *run) removePV(ctx context.Context, request gate.SelftestVolume) (*gate.Refusal, error) {
	pv := request.PV
	if pv.DeletionTimestamp != nil || pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
		return nil, nil // it is on its way
	}
	if refusal, err := destroy.SelftestPV(ctx, r.API, gate.SelftestPV{Run: request.Run, PV: pv}); refusal == nil {
		return nil, err
	}
	return destroy.Volume(ctx, r.API, request)
}

// removeSnapshots goes by the contents too, since those of a class with the policy Retain outlive their VolumeSnapshots.
func (r *run) removeSnapshots(ctx context.Context) error {
	var snapshots snapshotv1.VolumeSnapshotList
	var contents snapshotv1.VolumeSnapshotContentList
	if _, err := r.ownClaims(ctx); err != nil {
		return err
	}
	if err := r.list(ctx, &snapshots); err != nil {
		return err
	}
	if err := r.API.List(ctx, &contents); err != nil && !lookup.KindMissing(err) {
		return err
	}
	var waiting error
	for _, snapshot := range lookup.Pointers(snapshots.Items) {
		waiting = step.Waiting("the snapshots to go, which can take five minutes after a restore has failed")
		if err := obeyed(destroy.Snapshot(ctx, r.API, gate.SelftestSnapshot{Run: r.evidence(), Snapshot: snapshot})); err != nil {
			return err
		}
	}
	for _, content := range lookup.Pointers(contents.Items) {
		if content.Spec.VolumeSnapshotRef.Namespace != r.name {
			continue
		}
		waiting = cmp.Or[error](waiting, step.Waiting("VolumeSnapshotContent %s to go", content.Name))
		if err := obeyed(destroy.SelftestContent(ctx, r.API, gate.SelftestContent{Run: r.evidence(), Content: content})); err != nil {
			return err
		}
	}
	return waiting
}
