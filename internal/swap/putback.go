package swap

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/volumes"
)

// putBack gives the members their old volumes again, and deletes what the swap has made. It has no deadline.
func (r *run) putBack(ctx context.Context) error {
	failure := r.status.Failure
	terminating := r.namespace.DeletionTimestamp != nil
	failure.KeepNew = failure.KeepNew || terminating
	if r.status.Switching && !terminating {
		if err := r.switchBack(ctx); err != nil {
			return err
		}
	}
	r.status.Switching = false // so that a member that starts now is not stopped again
	if err := r.save(ctx); err != nil {
		return err
	}
	if err := r.freePods(ctx); err != nil {
		return err
	}
	if err := r.each(ctx, r.releaseOld); err != nil {
		return err
	}
	if err := r.each(ctx, r.releaseNew); err != nil {
		return err
	}
	if err := r.tidy(ctx); err != nil {
		return err
	}
	if err := r.eachOwnSnapshot(ctx, func(snapshot *snapshotv1.VolumeSnapshot) error { return lookup.Delete(ctx, r.Client, snapshot) }); err != nil {
		return err
	}
	r.end(metav1.ConditionFalse, failure.Reason, failure.Message)
	return nil
}

func (r *run) switchBack(ctx context.Context) error {
	// A pod that the swap was not holding down may have written to a new volume.
	pods, err := r.memberPods(ctx)
	if err != nil {
		return err
	}
	for i, pod := range pods {
		if pod == nil || pod.UID != r.status.Members[i].PodUID {
			r.status.Failure.KeepNew = r.status.Failure.KeepNew || r.mayHaveRun(pod, r.status.Members[i])
		}
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	// The new volumes must not be what a recreated claim binds.
	err = r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pv, err := r.volume(ctx, planned.NewVolume)
		if r.locked(pv) == nil || pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != "" {
			return err
		}
		return lookup.Patch(ctx, r.Client, pv, func() { kept.Point(pv, kept.Tombstone(pv, r.Namespace)) })
	})
	if err != nil {
		return err
	}
	inTheWay, err := r.inTheWay(ctx, oldSide)
	if err == nil && len(inTheWay) > 0 {
		err = r.stopMembers(ctx)
	}
	if err != nil {
		return err
	}
	return r.point(ctx, oldSide, inTheWay)
}

// mayHaveRun is for a member whose pod, if it has one, is not the one that was stopped.
func (r *run) mayHaveRun(pod *corev1.Pod, m v1alpha1.SwapMember) bool {
	return pod != nil || m.PodUID != "" || r.set == nil || r.set.Generation != r.status.SetGeneration
}

// releaseOld leaves an old volume to its claim, or keeps it if it has lost that.
func (r *run) releaseOld(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	claim, err := r.claim(ctx, planned.Name)
	if err != nil {
		return err
	}
	return r.unlock(ctx, &planned.OldVolume, func(pv *corev1.PersistentVolume, note *kept.Note) {
		if !volumes.Bound(claim, pv) {
			note.Keep(pv, r.Namespace, max(r.swap.Spec.KeepFor.Value(), note.For.Value()))
		} else if note.For == "" && (r.set == nil || r.namespace.DeletionTimestamp != nil || claim.DeletionTimestamp != nil) {
			note.For, note.From = r.swap.Spec.KeepFor, kept.FromSet // its claim may be about to go
		}
	})
}

func (r *run) releaseNew(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	switch {
	case r.swap.Spec.From.Volumes != nil:
		return r.unlock(ctx, planned.NewVolume, func(pv *corev1.PersistentVolume, _ *kept.Note) { pv.Spec.ClaimRef = planned.NewVolumeRef })
	case r.status.Failure.KeepNew && planned.NewVolume != nil:
		// The failure may have come between storing the volume's name and locking it.
		pv, err := r.volume(ctx, planned.NewVolume)
		if pv != nil && pv.Annotations[v1alpha1.KeepAnnotation] == "" {
			err = r.lock(ctx, pv, planned)
		}
		if err != nil {
			return err
		}
		if err := r.unlock(ctx, planned.NewVolume, r.setAside); err != nil {
			return err
		}
		return r.deleteScratch(ctx, planned.Scratch)
	}
	r.discard(planned)
	return nil
}
