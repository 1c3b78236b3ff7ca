package operate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// A series is the snapshots of one target that --retain may delete.
type series struct {
	set    member.Set
	target string
	// retain is how many to keep. It is zero if nothing is to be deleted.
	retain int
}

// retain keeps newest and the next good snapshots of its series, and deletes those that are older.
func (s *Session) retain(ctx context.Context, of series, newest string) error {
	stock, err := s.stock(ctx)
	if err == nil {
		stock.swaps, err = s.swaps(ctx)
	}
	if err != nil {
		return fmt.Errorf("delete old snapshots: %w", err)
	}
	all := of.list(stock)
	at := slices.IndexFunc(all, func(n named) bool { return n.name == newest })
	if at < 0 || !of.good(stock, all[at]) {
		return fmt.Errorf("snapshot %q has been deleted meanwhile, so the older ones stay", newest)
	}
	// A later one is another run's, which may still be waiting for it.
	since := all[at].parts[0].CreationTimestamp
	older := sift.Only(all, func(n named) bool { return n.name != newest && !since.Before(&n.parts[0].CreationTimestamp) })
	for _, n := range of.beyond(stock, older, of.retain-1) {
		if user := n.wantedBy(of.set, stock.swaps); user != "" {
			s.say(fmt.Sprintf("Snapshot %s stays, since %s needs it.", n.name, user))
			continue
		}
		if err := s.deleteSurplus(ctx, of, stock, n); err != nil {
			return err
		}
		s.say(fmt.Sprintf("Deleted snapshot %s.", n.name))
	}
	return nil
}

// list returns the series' snapshots, newest first.
func (of series) list(st stock) []named {
	return sift.Only(namedOf(st.shelf, of.set.Name), func(n named) bool { return n.inSeries(of.target) })
}

// good tells whether n can be restored: it has all its parts, and each is ready and of the right volume.
func (of series) good(st stock, n named) bool {
	members := strings.Count(n.parts[0].Annotations[v1alpha1.OrdinalsAnnotation], ",") + 1
	templates := map[string]bool{}
	for _, v := range n.parts {
		if !snapshots.Ready(v) || snapshots.OfAnotherVolume(v, st.contents[snapshots.ContentName(v)]) {
			return false
		}
		templates[v.Labels[v1alpha1.TemplateLabel]] = true
	}
	return len(n.parts) >= members*len(templates) && len(templates) >= len(of.set.ClaimTemplates)
}

// beyond returns what follows the first count good snapshots in all.
func (of series) beyond(st stock, all []named, count int) []named {
	for i, n := range all {
		if count == 0 {
			return all[i:]
		}
		if of.good(st, n) {
			count--
		}
	}
	return nil
}

// spareBeforehand returns, newest first, what may be deleted before a new snapshot is taken.
// The new one may fail, so the last good snapshot is never among them.
func (of series) spareBeforehand(st stock) []named {
	surplus := of.beyond(st, of.list(st), max(of.retain-1, 1))
	return sift.Only(surplus, func(n named) bool { return n.wantedBy(of.set, st.swaps) == "" })
}

func (s *Session) deleteSurplus(ctx context.Context, of series, st stock, n named) error {
	request := gate.SurplusSnapshot{Series: of.target, WantedBy: n.wantedBy(of.set, st.swaps)}
	for _, other := range of.list(st) {
		if other.name != n.name && !other.parts[0].CreationTimestamp.Before(&n.parts[0].CreationTimestamp) && of.good(st, other) {
			request.NewerReady++
		}
	}
	var errs []error
	for _, v := range n.parts {
		request.Snapshot = v
		errs = append(errs, s.deletePart(ctx, request))
	}
	return errors.Join(errs...)
}

func (n named) inSeries(target string) bool {
	return !slices.ContainsFunc(n.parts, func(v *snapshotv1.VolumeSnapshot) bool { return v.Annotations[v1alpha1.SeriesAnnotation] != target })
}

// wantedBy names what is going to read the snapshot, if anything is.
func (n named) wantedBy(set member.Set, swaps []v1alpha1.VolumeSwap) string {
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
