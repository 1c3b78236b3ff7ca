package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// A namedSnapshot has one VolumeSnapshot for each claim that it covers.
type namedSnapshot struct {
	name    string
	objects []*snapshotv1.VolumeSnapshot
}

func (n namedSnapshot) created() time.Time { return n.objects[0].CreationTimestamp.Time }

// groupByName has the VolumeSnapshots of set, by the name of their snapshot.
func groupByName(all []*snapshotv1.VolumeSnapshot, set string) map[string][]*snapshotv1.VolumeSnapshot {
	groups := map[string][]*snapshotv1.VolumeSnapshot{}
	for _, v := range all {
		if name := v.Labels[v1alpha1.SnapshotLabel]; name != "" && v.Labels[v1alpha1.SetLabel] == set {
			groups[name] = append(groups[name], v)
		}
	}
	return groups
}

// A series has the facts from which follows which old snapshots of one target may be deleted. Its methods do no I/O.
type series struct {
	set    member.Set
	name   string
	retain snapshots.Retention
	// all are the namespace's VolumeSnapshots, whatever their series.
	all      []*snapshotv1.VolumeSnapshot
	contents snapshots.Contents
	swaps    []v1alpha1.VolumeSwap
}

// list returns the series' snapshots, newest first.
func (s series) list() []namedSnapshot {
	ofAnotherSeries := func(v *snapshotv1.VolumeSnapshot) bool { return v.Annotations[v1alpha1.SeriesAnnotation] != s.name }
	var own []namedSnapshot
	for name, objects := range groupByName(s.all, s.set.Label()) {
		if !slices.ContainsFunc(objects, ofAnotherSeries) {
			own = append(own, namedSnapshot{name, objects})
		}
	}
	slices.SortFunc(own, func(a, b namedSnapshot) int {
		return cmp.Or(b.created().Compare(a.created()), cmp.Compare(b.name, a.name))
	})
	return own
}

// restorable tells whether n has all its VolumeSnapshots, and each is ready and of the right volume.
func (s series) restorable(n namedSnapshot) bool {
	return snapshots.Restorable(n.objects, len(s.set.ClaimTemplates), s.contents)
}

// unwanted returns those of older, newest first, that do not stay beside a restorable snapshot from the time newest.
func (s series) unwanted(newest time.Time, older []namedSnapshot) (surplus []namedSnapshot) {
	candidates := []snapshots.Candidate{{Created: newest, Restorable: true}}
	for _, n := range older {
		candidates = append(candidates, snapshots.Candidate{Created: n.created(), Restorable: s.restorable(n)})
	}
	for i, stays := range s.retain.Stays(candidates)[1:] {
		if !stays {
			surplus = append(surplus, older[i])
		}
	}
	return surplus
}

// surplusAfter returns, newest first, the snapshots that are too many now that newest is ready. Some may be needed.
func (s series) surplusAfter(newest string) ([]namedSnapshot, error) {
	list := s.list()
	at := slices.IndexFunc(list, func(n namedSnapshot) bool { return n.name == newest })
	if at < 0 || !s.restorable(list[at]) {
		return nil, fmt.Errorf("snapshot %q has been deleted meanwhile, so the older ones stay", newest)
	}
	// A later one is another run's, which may still be waiting for it.
	older := sift.Only(list, func(n namedSnapshot) bool { return n.name != newest && !n.created().After(list[at].created()) })
	return s.unwanted(list[at].created(), older), nil
}

// surplusBefore returns, newest first, what may be deleted to make room for a snapshot that is taken now.
// That includes what an earlier run left unready. The new snapshot may fail, so the last restorable one is never among them.
func (s series) surplusBefore(now time.Time) []namedSnapshot {
	list := s.list()
	lastGood := slices.IndexFunc(list, s.restorable)
	if lastGood < 0 {
		return nil
	}
	if now.Before(list[0].created()) { // this machine's clock is behind the API server's
		now = list[0].created()
	}
	unwanted := sift.Map(s.unwanted(now, list), func(n namedSnapshot) string { return n.name })
	return sift.Only(list[lastGood+1:], func(n namedSnapshot) bool {
		unready := slices.ContainsFunc(n.objects, func(v *snapshotv1.VolumeSnapshot) bool { return !snapshots.Ready(v) })
		return (unready || slices.Contains(unwanted, n.name)) && s.neededBy(n) == ""
	})
}

// evidence is what the gate needs to know to let n be deleted.
func (s series) evidence(n namedSnapshot) gate.SurplusSnapshot {
	newer := sift.Only(s.list(), func(other namedSnapshot) bool {
		return other.name != n.name && !other.created().Before(n.created()) && s.restorable(other)
	})
	return gate.SurplusSnapshot{Series: s.name, WantedBy: s.neededBy(n), NewerReady: len(newer)}
}

// neededBy names what is going to read n, if anything is.
func (s series) neededBy(n namedSnapshot) string {
	if strings.TrimSpace(s.set.Annotations[v1alpha1.InitialSnapshotAnnotation]) == n.name {
		return "the set's annotation " + v1alpha1.InitialSnapshotAnnotation
	}
	for _, sw := range s.swaps {
		sources := slices.Collect(maps.Values(sw.Spec.From.Data().VolumeSnapshots))
		for _, claim := range sw.Status.Claims {
			sources = append(sources, claim.VolumeSnapshot)
		}
		ofSameClaim := slices.ContainsFunc(n.objects, func(v *snapshotv1.VolumeSnapshot) bool {
			return sw.Spec.Replaces[snapshots.ClaimOf(v)] != ""
		})
		byName := (sw.Spec.StatefulSet == s.set.Label() || ofSameClaim) && sw.Spec.From.Data().Snapshot == n.name
		byObject := slices.ContainsFunc(n.objects, func(v *snapshotv1.VolumeSnapshot) bool { return slices.Contains(sources, v.Name) })
		if sw.Running() && (byName || byObject) {
			return "swap/" + sw.Name
		}
	}
	return ""
}

// ofVolume returns the VolumeSnapshots, whoever took them, of the volume that draft is asked of.
func (s series) ofVolume(draft *claimSnapshot) []*snapshotv1.VolumeSnapshot {
	return sift.Only(s.all, func(v *snapshotv1.VolumeSnapshot) bool {
		id := cmp.Or(snapshots.Captured(s.contents[snapshots.ContentName(v)]), v.Annotations[v1alpha1.SourceVolumeAnnotation])
		if id != "" && draft.volumeID() != "" {
			return id == draft.volumeID()
		}
		return snapshots.ClaimOf(v) == draft.claim.Name && !v.CreationTimestamp.Before(&draft.claim.CreationTimestamp)
	})
}
