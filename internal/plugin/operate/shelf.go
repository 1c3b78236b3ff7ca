package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

func (s *Session) shelf(ctx context.Context) (snapshots.Shelf, error) {
	var list snapshotv1.VolumeSnapshotList
	if err := s.api.List(ctx, &list, client.InNamespace(s.Namespace)); lookup.KindMissing(err) {
		return nil, errors.New("the cluster has no snapshot CRDs; install them and the snapshot controller, " +
			"or use what needs no snapshot: restore --from-volume, and move --empty")
	} else if err != nil {
		return nil, fmt.Errorf("list VolumeSnapshots: %w", err)
	}
	return lookup.Pointers(list.Items), nil
}

// A named snapshot has one VolumeSnapshot for each claim that it covers.
type named struct {
	name  string
	parts snapshots.Shelf
}

// namedOf returns the snapshots of set, newest first.
func namedOf(shelf snapshots.Shelf, set string) []named {
	byName := map[string]snapshots.Shelf{}
	for _, v := range shelf {
		if name := v.Labels[v1alpha1.SnapshotLabel]; name != "" && v.Labels[v1alpha1.SetLabel] == set {
			byName[name] = append(byName[name], v)
		}
	}
	var all []named
	for name, parts := range byName {
		all = append(all, named{name, parts})
	}
	slices.SortFunc(all, func(a, b named) int {
		return cmp.Or(b.parts[0].CreationTimestamp.Compare(a.parts[0].CreationTimestamp.Time), cmp.Compare(b.name, a.name))
	})
	return all
}

// selector finds the named snapshot's parts.
func selector(set, name string) string {
	return fmt.Sprintf("%s=%s,%s=%s", v1alpha1.SetLabel, set, v1alpha1.SnapshotLabel, name)
}

// A stock is what is known when old snapshots are to be deleted.
type stock struct {
	shelf snapshots.Shelf
	// contents are by name. A user who may not list them has none.
	contents map[string]*snapshotv1.VolumeSnapshotContent
	swaps    []v1alpha1.VolumeSwap
}

// stock leaves the swaps to its caller, since only --retain needs the right to list them.
func (s *Session) stock(ctx context.Context) (stock, error) {
	shelf, err := s.shelf(ctx)
	if err != nil {
		return stock{}, err
	}
	contents, err := s.contents(ctx)
	return stock{shelf: shelf, contents: contents}, err
}

func (s *Session) contents(ctx context.Context) (map[string]*snapshotv1.VolumeSnapshotContent, error) {
	var list snapshotv1.VolumeSnapshotContentList
	if err := s.api.List(ctx, &list); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("list VolumeSnapshotContents: %w", err)
	}
	byName := map[string]*snapshotv1.VolumeSnapshotContent{}
	for _, content := range lookup.Pointers(list.Items) {
		byName[content.Name] = content
	}
	return byName, nil
}

func (s *Session) swaps(ctx context.Context) ([]v1alpha1.VolumeSwap, error) {
	var list v1alpha1.VolumeSwapList
	if err := s.api.List(ctx, &list, client.InNamespace(s.Namespace)); err != nil && !lookup.KindMissing(err) {
		return nil, fmt.Errorf("list the swaps that may need old snapshots: %w", err)
	}
	return list.Items, nil
}

// deletePart deletes a VolumeSnapshot, and makes an error of the gate's refusal.
func (s *Session) deletePart(ctx context.Context, request gate.SnapshotDeletion) error {
	refusal, err := destroy.Snapshot(ctx, s.api, request)
	switch {
	case err != nil:
		return fmt.Errorf("delete VolumeSnapshot %q: %w", request.Target().Name, err)
	case refusal != nil:
		return fmt.Errorf("VolumeSnapshot %q was not deleted: %s", request.Target().Name, refusal.Message)
	}
	return nil
}
