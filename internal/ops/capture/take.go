package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// createsAtOnce bounds the requests that are under way.
const createsAtOnce = 32

// Take creates the VolumeSnapshots, and returns when all are ready. If one fails, all are deleted, so that no snapshot
// passes for whole that is not. The end of waiting stops only the wait, so that it never leaves some of them unmade.
// With a hook that holds only once the snapshot is confirmed; before, the end of waiting fails it.
func (j *Job) Take(ctx, waiting context.Context) error {
	if err := j.begin(ctx, waiting); err != nil {
		return j.giveUp(ctx, err)
	}
	err := j.poll(waiting, "Taking the snapshot", j.waitingFor)
	if err == nil {
		return nil
	}
	if _, failed := errors.AsType[*failedError](err); failed {
		return j.giveUp(ctx, err)
	}
	// Nothing could show later that such a VolumeSnapshot has captured another claim of the same name.
	if s := sift.First(j.pending, func(s *claimSnapshot) bool { return !s.sourceConfirmed && s.volumeID() == "" }); s != nil {
		return j.giveUp(ctx, fmt.Errorf("stopped waiting (%w) before Kubernetes had begun VolumeSnapshot %q", err, s.Name))
	}
	return advice.Errorf(j.kubectl("get", v1alpha1.SnapshotLabel), "stopped waiting (%v), and snapshot %s goes on; follow it with:", err, j.Name)
}

func (j *Job) begin(ctx, waiting context.Context) error {
	if j.hooked() {
		return j.cutUnderHook(ctx, waiting)
	}
	if err := j.awaitStandIns(waiting, j.pending); err != nil {
		return err
	}
	return j.create(ctx, j.pending)
}

// create gives each of parts its UID, unless that part could not be created.
func (j *Job) create(ctx context.Context, parts []*claimSnapshot) error {
	var creates errgroup.Group
	creates.SetLimit(createsAtOnce)
	for _, s := range parts {
		creates.Go(func() error {
			if err := j.api.Create(ctx, s.VolumeSnapshot); err != nil {
				return fmt.Errorf("create VolumeSnapshot %q: %w", s.Name, err)
			}
			return nil
		})
	}
	return creates.Wait()
}

// giveUp deletes what was created. It spares a ready VolumeSnapshot whose claim has been deleted, which may be the last copy.
func (j *Job) giveUp(ctx context.Context, cause error) error {
	ctx = context.WithoutCancel(ctx)
	created := sift.Only(j.pending, func(s *claimSnapshot) bool { return s.UID != "" })
	claims, _ := j.listClaims(ctx) // if this fails, every ready one is spared
	var spared []string
	var errs []error
	for _, s := range created {
		claim := sift.Named(claims, s.claim.Name)
		claimGone := claim == nil || claim.UID != s.claim.UID || claim.DeletionTimestamp != nil
		if s.sourceConfirmed && snapshots.Ready(s.VolumeSnapshot) && claimGone {
			spared = append(spared, s.Name)
			continue
		}
		errs = append(errs, j.delete(ctx, gate.FailedSnapshot{Snapshot: s.VolumeSnapshot, Name: j.Name}))
	}
	j.dropStandIns(ctx)
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("%w; snapshot %s was not taken, and parts of it are left: %w", cause, j.Name, err)
	}
	if len(created) == 0 {
		return fmt.Errorf("%w; snapshot %s was not taken", cause, j.Name)
	}
	if len(spared) > 0 {
		return fmt.Errorf("%w; snapshot %s is not whole, and its parts are deleted but for %s, which may be the last copy of a deleted claim",
			cause, j.Name, strings.Join(spared, ", "))
	}
	return fmt.Errorf("%w; snapshot %s was not taken, and its parts are deleted", cause, j.Name)
}

// waitingFor is empty once all VolumeSnapshots are ready.
func (j *Job) waitingFor(ctx context.Context) (string, error) {
	if err := j.refresh(ctx, j.pending); err != nil {
		return "", err
	}
	ready, first := 0, ""
	for _, s := range slices.Backward(j.pending) {
		switch waitingFor, err := s.waitingFor(time.Now(), j.DriverErrorWait); {
		case err != nil:
			return "", err
		case waitingFor == "":
			ready++
		default:
			first = waitingFor
		}
	}
	if ready == len(j.pending) {
		return "", nil
	}
	return fmt.Sprintf("%d of %d ready; waiting for %s", ready, len(j.pending), first), nil
}

// refresh reads parts again, and checks each source that is not confirmed yet.
func (j *Job) refresh(ctx context.Context, parts []*claimSnapshot) error {
	var list snapshotv1.VolumeSnapshotList
	labels := client.MatchingLabels{v1alpha1.SetLabel: j.set.Label(), v1alpha1.SnapshotLabel: j.Name}
	if snapshots.Unconfirmed(parts[0].VolumeSnapshot) {
		labels = client.MatchingLabels{v1alpha1.SetLabel: j.set.Label(), v1alpha1.UnconfirmedLabel: j.Name}
	}
	if err := j.api.List(ctx, &list, client.InNamespace(j.set.Namespace), labels); err != nil {
		return err
	}
	for _, s := range parts {
		now := withUID(lookup.Pointers(list.Items), s.UID)
		if now == nil || now.DeletionTimestamp != nil {
			return &failedError{s.Name, "was deleted"}
		}
		s.VolumeSnapshot = now
	}
	unsure := sift.Only(parts, func(s *claimSnapshot) bool { return !s.sourceConfirmed })
	if len(unsure) == 0 {
		return nil
	}
	claims, err := j.listClaims(ctx)
	if err != nil {
		return err
	}
	for _, s := range unsure {
		if err := j.checkSource(ctx, s, sift.Named(claims, s.claim.Name)); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) listClaims(ctx context.Context) ([]*corev1.PersistentVolumeClaim, error) {
	var list corev1.PersistentVolumeClaimList
	err := j.api.List(ctx, &list, client.InNamespace(j.set.Namespace))
	return lookup.Pointers(list.Items), err
}
