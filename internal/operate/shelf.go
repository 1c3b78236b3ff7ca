package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/snapshots"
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

func (n named) ready() bool {
	return !slices.ContainsFunc(n.parts, func(v *snapshotv1.VolumeSnapshot) bool { return !snapshots.Ready(v) })
}

// selector finds the named snapshot's parts.
func selector(set, name string) string {
	return fmt.Sprintf("%s=%s,%s=%s", v1alpha1.SetLabel, set, v1alpha1.SnapshotLabel, name)
}

func (s *Session) deleteParts(ctx context.Context, parts snapshots.Shelf) error {
	var errs []error
	for _, v := range parts {
		if err := lookup.Delete(ctx, s.api, v); err != nil {
			errs = append(errs, fmt.Errorf("delete VolumeSnapshot %q: %w", v.Name, err))
		}
	}
	return errors.Join(errs...)
}
