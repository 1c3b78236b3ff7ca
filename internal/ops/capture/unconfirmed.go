package capture

import (
	"context"
	"fmt"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

const (
	// turnAllowance is the time that a turn has for all but its hook.
	turnAllowance = time.Minute
	// lateWrite is how long a request may still take effect after its sender has given up.
	lateWrite = time.Minute
)

// markUnconfirmed keeps the drafts from passing for a snapshot. Kubernetes cuts them even if this process is killed,
// and by then the application has resumed. The job must not confirm them after limit.
func (j *Job) markUnconfirmed(limit time.Duration) {
	run := string(uuid.NewUUID())
	for _, s := range j.pending {
		delete(s.Labels, v1alpha1.SnapshotLabel)
		s.Labels[v1alpha1.UnconfirmedLabel], s.Labels[v1alpha1.SwapLabel] = j.Name, v1alpha1.NoSwap
		s.Annotations[v1alpha1.RunAnnotation] = run
		s.Annotations[v1alpha1.ConfirmWithinAnnotation] = text.GoDuration(limit + lateWrite)
	}
}

// confirmAll follows the last turn, so one confirmed part vouches for all parts of its run.
func (j *Job) confirmAll(ctx context.Context) error {
	quiescence := v1alpha1.QuiescedMember
	if j.Hook.Together {
		quiescence = v1alpha1.QuiescedTogether
	}
	return j.poll(ctx, "Confirming the snapshot", func(ctx context.Context) (string, error) {
		for _, s := range j.pending {
			if err := j.confirm(ctx, s.VolumeSnapshot, quiescence); apierrors.IsNotFound(err) {
				return "", &failedError{s.Name, "was deleted"}
			} else if err != nil {
				return "", err
			}
		}
		return "", nil
	})
}

// confirm changes v only if it succeeds. It never patches a successor of v's name.
func (j *Job) confirm(ctx context.Context, v *snapshotv1.VolumeSnapshot, quiescence v1alpha1.Quiescence) error {
	if !snapshots.Unconfirmed(v) {
		return nil
	}
	before, after := v.DeepCopy(), v.DeepCopy()
	before.UID = "" // so that the patch names the UID
	after.Labels[v1alpha1.SnapshotLabel] = v.Labels[v1alpha1.UnconfirmedLabel]
	delete(after.Labels, v1alpha1.UnconfirmedLabel)
	delete(after.Labels, v1alpha1.SwapLabel)
	delete(after.Annotations, v1alpha1.ConfirmWithinAnnotation)
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.QuiescedAnnotation, string(quiescence))
	if err := j.api.Patch(ctx, after, client.MergeFrom(before)); err != nil {
		return fmt.Errorf("confirm VolumeSnapshot %q: %w", v.Name, err)
	}
	*v = *after
	return nil
}

// settleLeftovers finishes or deletes the set's unconfirmed VolumeSnapshots. One that must stay does not fail the job.
func (j *Job) settleLeftovers(ctx context.Context) error {
	all, err := List(ctx, j.api, j.set.Namespace)
	if err != nil {
		return err
	}
	for _, v := range all {
		if !snapshots.Unconfirmed(v) || v.Labels[v1alpha1.SetLabel] != j.set.Label() || v.DeletionTimestamp != nil {
			continue
		}
		if err := j.settle(ctx, v, snapshots.Shelf(all).SameRun(v)); err != nil {
			j.reporter.Warn(err.Error())
		}
	}
	return nil
}

func (j *Job) settle(ctx context.Context, v *snapshotv1.VolumeSnapshot, run snapshots.Shelf) error {
	name := v.Labels[v1alpha1.UnconfirmedLabel]
	vouching := sift.First(run, func(other *snapshotv1.VolumeSnapshot) bool {
		return other.Annotations[v1alpha1.QuiescedAnnotation] != ""
	})
	if vouching != nil {
		err := j.confirm(ctx, v, v1alpha1.Quiescence(vouching.Annotations[v1alpha1.QuiescedAnnotation]))
		if err == nil {
			j.reporter.Sayf("Confirmed VolumeSnapshot %s, the rest of snapshot %s.", v.Name, name)
		}
		return err
	}
	now, err := j.serverTime(ctx)
	if err != nil {
		return fmt.Errorf("the unconfirmed VolumeSnapshot %q stays: %w", v.Name, err)
	}
	swaps, err := j.listSwaps(ctx)
	if err != nil {
		return fmt.Errorf("the unconfirmed VolumeSnapshot %q stays: %w", v.Name, err)
	}
	err = j.delete(ctx, gate.AbandonedSnapshot{
		Snapshot: v, Now: now, Claim: sift.Named(j.Claims, snapshots.ClaimOf(v)),
		WantedBy: series{set: j.set, swaps: swaps}.neededBy(namedSnapshot{name, []*snapshotv1.VolumeSnapshot{v}}),
	})
	if err == nil {
		j.reporter.Sayf("Deleted VolumeSnapshot %s, which an interrupted snapshot had left unconfirmed.", v.Name)
	}
	return err
}

// serverTime is by the clock that dates VolumeSnapshots. Any user may make this request, and it stores nothing.
func (j *Job) serverTime(ctx context.Context) (time.Time, error) {
	var review unstructured.Unstructured
	review.SetGroupVersionKind(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"))
	if err := j.api.Create(ctx, &review); err != nil {
		return time.Time{}, fmt.Errorf("read the API server's time: %w", err)
	}
	return review.GetCreationTimestamp().Time, nil
}
