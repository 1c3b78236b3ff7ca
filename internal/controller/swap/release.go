package swap

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// presentVolume is the PV behind the claim now, or nil.
func (r *run) presentVolume(ctx context.Context, planned *v1alpha1.SwapClaim) (*corev1.PersistentVolume, error) {
	claim, err := r.claim(ctx, planned.Name)
	if claim == nil {
		return nil, err
	}
	return lookup.Find[corev1.PersistentVolume](ctx, r.Client, "", claim.Spec.VolumeName)
}

// checkReleased waits until no node holds, or has attached, the volume that is behind the claim now.
func (r *run) checkReleased(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := r.presentVolume(ctx, planned)
	if pv == nil {
		return err
	}
	err = r.awaitRelease(ctx, pv)
	if wait, is := errors.AsType[*step.WaitingError](err); is && wait.Over != nil {
		planned.Tracked = true
	}
	return err
}

// checkOnlyMoverHas is checkReleased for a volume that a mover has mounted. A pod that was deleted by force may still be
// writing, and shows as a hold or an attachment of another node, or as a second mount in the hold of the mover's.
func (r *run) checkOnlyMoverHas(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := r.presentVolume(ctx, planned)
	if pv == nil {
		return err
	}
	copied := r.status.Member(planned.Member).Copy
	if copied.Cold && !copied.Written { // its sender has yet to mount the volume
		return r.awaitRelease(ctx, pv)
	}
	hold, err := r.Ledger.Hold(ctx, ledger.HoldKey{Volume: volumes.HeldUnder(pv), Kind: v1alpha1.MountHold})
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return err
	}
	if err == nil && (hold.Spec.Node != copied.SourceNode || len(sift.Only(hold.Spec.Admissions, func(a v1alpha1.Admission) bool { return !a.Staging })) > 1) {
		return step.Waiting("the last pod on node %q to unmount PV %s", hold.Spec.Node, pv.Name)
	}
	var attachments storagev1.VolumeAttachmentList
	err = r.Cache.List(ctx, &attachments, client.UnsafeDisableDeepCopy)
	for _, attachment := range lookup.Pointers(attachments.Items) {
		if ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "") == pv.Name && attachment.Spec.NodeName != copied.SourceNode {
			return step.Waiting("PV %s to be detached from node %s", pv.Name, attachment.Spec.NodeName)
		}
	}
	return err
}

// awaitRelease waits until no node holds pv, or has it attached.
func (r *run) awaitRelease(ctx context.Context, pv *corev1.PersistentVolume) error {
	release, err := r.pendingRelease(ctx, pv)
	if err != nil {
		return err
	}
	if release != "" {
		return step.Waiting("%s", release).Until(func(ctx context.Context) bool {
			release, _ := r.pendingRelease(ctx, pv) // an error is the step's to report
			return release == ""
		})
	}
	// The cache may not have a hold that was taken a moment ago.
	for _, kind := range []v1alpha1.HoldKind{v1alpha1.MountHold, v1alpha1.AttachHold} {
		hold, err := r.Ledger.Hold(ctx, ledger.HoldKey{Volume: volumes.HeldUnder(pv), Kind: kind})
		if err == nil {
			return step.Waiting("%s", letGo(hold, pv))
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
	}
	return nil
}

func letGo(hold *v1alpha1.VolumeHold, pv *corev1.PersistentVolume) string {
	return fmt.Sprintf("node %q to let go of PV %s", hold.Spec.Node, pv.Name)
}

// pendingRelease says, from the cache, which node has yet to give pv up. It is empty if none has.
func (r *reconciler) pendingRelease(ctx context.Context, pv *corev1.PersistentVolume) (string, error) {
	var holds v1alpha1.VolumeHoldList
	if err := r.Cache.List(ctx, &holds, client.UnsafeDisableDeepCopy); err != nil {
		return "", err
	}
	for _, hold := range lookup.Pointers(holds.Items) {
		if hold.Spec.Cluster == r.Cluster && volumes.HeldAs(pv, ledger.KeyOf(hold).Volume) {
			return letGo(hold, pv), nil
		}
	}
	var attachments storagev1.VolumeAttachmentList
	err := r.Cache.List(ctx, &attachments, client.UnsafeDisableDeepCopy)
	for _, attachment := range lookup.Pointers(attachments.Items) {
		if ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "") == pv.Name {
			return fmt.Sprintf("PV %s to be detached from node %s", pv.Name, attachment.Spec.NodeName), nil
		}
	}
	return "", err
}

// noteTracked notes, while the pod still runs, whether anything will show when the volume has left its node.
func (r *run) noteTracked(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := r.presentVolume(ctx, planned)
	if pv == nil {
		return err
	}
	release, err := r.pendingRelease(ctx, pv)
	planned.Tracked = planned.Tracked || release != ""
	return err
}
