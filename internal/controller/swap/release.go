package swap

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// The cache's indexes of holds and of attachments, which a swap reads many times a second while a member is down.
const (
	byHeldVolume = "heldVolume"
	byAttachedPV = "attachedPV"
)

func heldVolume(hold *v1alpha1.VolumeHold) string {
	return volumes.HoldIndex(ledger.KeyOf(hold).Volume)
}

func attachedPV(attachment *storagev1.VolumeAttachment) string {
	return ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "")
}

// presentVolume is the PV behind the claim now, or nil.
func (r *run) presentVolume(ctx context.Context, planned *v1alpha1.SwapClaim) (*corev1.PersistentVolume, error) {
	claim, err := r.claim(ctx, planned.Name)
	if claim == nil {
		return nil, err
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.Client, "", claim.Spec.VolumeName)
	if planned.Seeded() && !volumes.Bound(claim, pv) {
		return nil, err // a Lost claim may name a PV that is another's now
	}
	return pv, err
}

// checkReleased waits until no node holds, or has attached, the volume that is behind the claim now.
func (r *run) checkReleased(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := r.presentVolume(ctx, planned)
	if pv == nil {
		return err
	}
	if err := r.track(ctx, pv, &planned.Tracked); err != nil {
		return err
	}
	return r.awaitRelease(ctx, pv, noMover)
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
		return r.awaitRelease(ctx, pv, noMover)
	}
	return r.awaitRelease(ctx, pv, moverNode(copied.SourceNode))
}

// SeesUnmount tells whether the movers keep a hold on each old volume. Such a hold shows when a member's pod has unmounted it.
func (r *run) SeesUnmount(ctx context.Context) bool {
	if !r.source.Traits().KeepsMounted || r.status.Step != v1alpha1.StepStop || r.status.Switching {
		return false
	}
	return !slices.ContainsFunc(r.claims(), func(planned *v1alpha1.SwapClaim) bool {
		pv, _ := step.Volume(ctx, r.Cache.Trimmed, &planned.OldVolume) // after an error, the swap waits for kubelet
		if pv == nil || r.status.Member(planned.Member).Copy.Cold {
			return true
		}
		holds, _ := r.cachedHolds(ctx, pv)
		return !slices.ContainsFunc(holds, func(hold *v1alpha1.VolumeHold) bool { return hold.Spec.Kind == v1alpha1.MountHold })
	})
}

// moverNode is where one mover may keep a volume that all others have to give up.
type moverNode string

const noMover moverNode = ""

// awaited says what has to happen to hold, and is empty if the hold is the mover's alone.
func (node moverNode) awaited(hold *v1alpha1.VolumeHold, pv *corev1.PersistentVolume) string {
	mounts := sift.Only(hold.Spec.Admissions, func(a v1alpha1.Admission) bool { return a.Path != "" && !a.Staging })
	switch {
	case node == noMover || hold.Spec.Node != string(node):
		return fmt.Sprintf("node %q to let go of PV %s", hold.Spec.Node, pv.Name)
	case len(mounts) > 1:
		return fmt.Sprintf("the last pod on node %q to unmount PV %s", hold.Spec.Node, pv.Name)
	}
	return ""
}

// awaitRelease waits until nobody but a mover holds pv, or has it attached.
func (r *run) awaitRelease(ctx context.Context, pv *corev1.PersistentVolume, mover moverNode) error {
	release, err := r.pendingRelease(ctx, pv, mover)
	if err != nil {
		return err
	}
	if release != "" {
		return step.Waiting("%s", release).Until(func(ctx context.Context) bool {
			release, _ := r.pendingRelease(ctx, pv, mover) // an error is the step's to report
			return release == ""
		})
	}
	// The cache may not have a hold that was taken a moment ago.
	for _, kind := range []v1alpha1.HoldKind{v1alpha1.MountHold, v1alpha1.AttachHold} {
		hold, err := r.Ledger.Hold(ctx, ledger.HoldKey{Volume: volumes.HeldUnder(pv), Kind: kind})
		if errors.Is(err, ledger.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		if release := mover.awaited(hold, pv); release != "" {
			return step.Waiting("%s", release)
		}
	}
	return nil
}

func (r *reconciler) cachedHolds(ctx context.Context, pv *corev1.PersistentVolume) ([]*v1alpha1.VolumeHold, error) {
	var holds v1alpha1.VolumeHoldList
	err := r.Cache.List(ctx, &holds, client.MatchingFields{byHeldVolume: volumes.HoldIndex(volumes.HeldUnder(pv))}, client.UnsafeDisableDeepCopy)
	return sift.Only(lookup.Pointers(holds.Items), func(hold *v1alpha1.VolumeHold) bool {
		return hold.Spec.Cluster == r.Cluster && volumes.HeldAs(pv, ledger.KeyOf(hold).Volume)
	}), err
}

// pendingRelease says, from the cache, which node has yet to give pv up. It is empty if none has.
func (r *reconciler) pendingRelease(ctx context.Context, pv *corev1.PersistentVolume, mover moverNode) (string, error) {
	holds, err := r.cachedHolds(ctx, pv)
	if err != nil {
		return "", err
	}
	for _, hold := range holds {
		if release := mover.awaited(hold, pv); release != "" {
			return release, nil
		}
	}
	var attachments storagev1.VolumeAttachmentList
	err = r.Cache.List(ctx, &attachments, client.MatchingFields{byAttachedPV: pv.Name}, client.UnsafeDisableDeepCopy)
	for _, attachment := range lookup.Pointers(attachments.Items) {
		if attachment.Spec.NodeName != string(mover) {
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
	return r.track(ctx, pv, &planned.Tracked)
}

// track sets tracked if pv has a hold or an attachment. It never clears it.
func (r *run) track(ctx context.Context, pv *corev1.PersistentVolume, tracked *bool) error {
	if *tracked {
		return nil
	}
	release, err := r.pendingRelease(ctx, pv, noMover)
	*tracked = release != ""
	return err
}
