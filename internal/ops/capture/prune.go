package capture

import (
	"context"
	"errors"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

// Prune follows [Job.Take]. It deletes the older snapshots of the series that Retain does not keep.
func (j *Job) Prune(ctx context.Context) error {
	if j.Retain.IsZero() {
		return nil
	}
	s, err := j.readSeries(ctx)
	if err == nil {
		s.swaps, err = j.listSwaps(ctx)
	}
	if err != nil {
		return fmt.Errorf("delete old snapshots: %w", err)
	}
	surplus, err := s.surplusAfter(j.Name)
	if err != nil {
		return err
	}
	for _, n := range surplus {
		if user := s.neededBy(n); user != "" {
			j.reporter.Sayf("Snapshot %s stays, since %s needs it.", n.name, user)
			continue
		}
		if err := j.deleteSurplus(ctx, s, n); err != nil {
			return err
		}
		j.reporter.Sayf("Deleted snapshot %s.", n.name)
	}
	return nil
}

// List returns a namespace's VolumeSnapshots.
func List(ctx context.Context, api client.Reader, namespace string) ([]*snapshotv1.VolumeSnapshot, error) {
	var list snapshotv1.VolumeSnapshotList
	if err := api.List(ctx, &list, client.InNamespace(namespace)); lookup.KindMissing(err) {
		return nil, errors.New("the cluster has no snapshot CRDs; install them and the snapshot controller")
	} else if err != nil {
		return nil, fmt.Errorf("list VolumeSnapshots: %w", err)
	}
	return lookup.Pointers(list.Items), nil
}

// readSeries leaves the swaps to its caller, since only a job that deletes needs the right to list them.
func (j *Job) readSeries(ctx context.Context) (series, error) {
	all, err := List(ctx, j.api, j.set.Namespace)
	if err != nil {
		return series{}, err
	}
	contents, err := j.listContents(ctx)
	return series{set: j.set, name: j.Retain.SeriesOf(j.Series), retain: j.Retain, all: all, contents: contents}, err
}

func (j *Job) listContents(ctx context.Context) (map[string]*snapshotv1.VolumeSnapshotContent, error) {
	var list snapshotv1.VolumeSnapshotContentList
	if err := j.api.List(ctx, &list); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("list VolumeSnapshotContents: %w", err)
	}
	return sift.ByName(lookup.Pointers(list.Items)), nil
}

func (j *Job) listSwaps(ctx context.Context) ([]v1alpha1.VolumeSwap, error) {
	var list v1alpha1.VolumeSwapList
	if err := j.api.List(ctx, &list, client.InNamespace(j.set.Namespace)); err != nil && !lookup.KindMissing(err) {
		return nil, fmt.Errorf("list the swaps that may need old snapshots: %w", err)
	}
	return list.Items, nil
}

func (j *Job) deleteSurplus(ctx context.Context, s series, n namedSnapshot) error {
	request := s.evidence(n)
	var errs []error
	for _, v := range n.objects {
		request.Snapshot = v
		errs = append(errs, j.delete(ctx, request))
	}
	return errors.Join(errs...)
}

// delete deletes a VolumeSnapshot, and makes an error of the gate's refusal.
func (j *Job) delete(ctx context.Context, request gate.SnapshotDeletion) error {
	refusal, err := destroy.Snapshot(ctx, j.api, request)
	switch {
	case err != nil:
		return fmt.Errorf("delete VolumeSnapshot %q: %w", request.Target().Name, err)
	case refusal != nil:
		return fmt.Errorf("VolumeSnapshot %q was not deleted: %s", request.Target().Name, refusal.Message)
	}
	return nil
}
