package operate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
)

// retain keeps newest and the next ready snapshots of target's series, count in all, and deletes those that are older.
func (s *Session) retain(ctx context.Context, set *appsv1.StatefulSet, target, newest string, count int) error {
	shelf, err := s.shelf(ctx)
	if err != nil {
		return fmt.Errorf("delete old snapshots: %w", err)
	}
	var swaps v1alpha1.VolumeSwapList
	if err := s.api.List(ctx, &swaps, client.InNamespace(s.Namespace)); err != nil && !lookup.KindMissing(err) {
		return fmt.Errorf("delete old snapshots: list the swaps that may need them: %w", err)
	}
	all := namedOf(shelf, set.Name)
	at := slices.IndexFunc(all, func(n named) bool { return n.name == newest })
	if at < 0 {
		return fmt.Errorf("snapshot %q has been deleted meanwhile, so the older ones stay", newest)
	}
	kept, since := 1, all[at].parts[0].CreationTimestamp
	for _, n := range all {
		// A later one is another run's, which may still be waiting for it.
		if n.name == newest || since.Before(&n.parts[0].CreationTimestamp) || !n.inSeries(target) {
			continue
		}
		if kept < count {
			if n.ready() {
				kept++
			}
			continue
		}
		if user := n.wantedBy(set, swaps.Items); user != "" {
			s.say(fmt.Sprintf("Snapshot %s stays, since %s needs it.", n.name, user))
			continue
		}
		if err := s.deleteParts(ctx, n.parts); err != nil {
			return err
		}
		s.say(fmt.Sprintf("Deleted snapshot %s.", n.name))
	}
	return nil
}

func (n named) inSeries(target string) bool {
	return !slices.ContainsFunc(n.parts, func(v *snapshotv1.VolumeSnapshot) bool { return v.Annotations[v1alpha1.SeriesAnnotation] != target })
}

// wantedBy names what is going to read the snapshot, if anything is.
func (n named) wantedBy(set *appsv1.StatefulSet, swaps []v1alpha1.VolumeSwap) string {
	if strings.TrimSpace(set.Annotations[v1alpha1.InitialSnapshotAnnotation]) == n.name {
		return "the set's annotation " + v1alpha1.InitialSnapshotAnnotation
	}
	for _, sw := range swaps {
		sources := slices.Collect(maps.Values(sw.Spec.From.VolumeSnapshots))
		for _, claim := range sw.Status.Claims {
			sources = append(sources, claim.VolumeSnapshot)
		}
		byName := sw.Spec.StatefulSet == set.Name && sw.Spec.From.Snapshot == n.name
		byPart := slices.ContainsFunc(n.parts, func(v *snapshotv1.VolumeSnapshot) bool { return slices.Contains(sources, v.Name) })
		if sw.Running() && (byName || byPart) {
			return "swap/" + sw.Name
		}
	}
	return ""
}
