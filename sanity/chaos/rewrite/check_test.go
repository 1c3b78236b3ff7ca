package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// harmKind is a way of breaking the promise.
type harmKind string

const (
	noSource      harmKind = "reached the driver with no source"
	twoSources    harmKind = "reached the driver with several snapshots"
	notOneVolume  harmKind = "did not make and return one volume"
	wrongData     harmKind = "has other data than its snapshot"
	wrongRecord   harmKind = "has a record that disagrees with the driver"
	refused       harmKind = "was refused though it could be restored"
	claimsAtOdds  harmKind = "started from another snapshot than its member's other claim"
	anothersClaim harmKind = "started from a snapshot of another claim"
)

type harm struct {
	kind          harmKind
	claim, detail string
}

func (h harm) String() string { return fmt.Sprintf("%s %s: %s", h.claim, h.kind, h.detail) }

// check ends the run, and compares the driver's log and disks with what callers were told and with the records.
func (r *run) check() (harms []harm) {
	for _, p := range r.replicas {
		p.stop()
	}
	r.working.Lock()
	defer r.working.Unlock()
	started := map[string]string{} // each member's named snapshot
	for _, c := range r.claims {
		found := func(kind harmKind, format string, args ...any) {
			harms = append(harms, harm{kind, c.Namespace + "/" + c.Name, fmt.Sprintf(format, args...)})
		}
		if i := slices.IndexFunc(c.failures, func(err error) bool { return status.Code(err) == codes.FailedPrecondition }); i >= 0 {
			found(refused, "%v", c.failures[i])
		}
		name := rig.Request(c.PersistentVolumeClaim).GetName()
		sources, disks := r.backend.of(name)
		if slices.Contains(sources, "") {
			found(noSource, "%q", sources)
		}
		if sources = slices.DeleteFunc(sources, func(s string) bool { return s == "" }); len(sources) > 1 {
			found(twoSources, "%q", sources)
		}
		if len(disks) != 1 || !slices.Equal(slices.Compact(c.returned), []string{disks[0].id}) {
			found(notOneVolume, "made %v, returned %q, after %v", disks, c.returned, c.failures[max(0, len(c.failures)-1):])
			continue
		}
		d := disks[0]
		snapshot, own := strings.CutSuffix(d.source, "-"+c.Name)
		if !own {
			found(anothersClaim, "%q", d.source)
		}
		member := fmt.Sprint(c.Namespace, "/", c.ordinal)
		if other := started[member]; other != "" && other != snapshot {
			found(claimsAtOdds, "%q and %q", snapshot, other)
		}
		started[member] = snapshot

		record := rig.Must(r.store.records().Record(r.t.Context(), name))(r.t)
		if !agrees(record, d) {
			found(wrongRecord, "%+v with %+v from %+v, for %v", record.Spec.Decision, record.Status, record.Status.Source, d)
		} else if d.data == "" || d.data != r.backend.snapshots[record.Status.Source.SnapshotID] {
			found(wrongData, "%v", d)
		}
	}
	return harms
}

func agrees(record *v1alpha1.VolumeRecord, d disk) bool {
	want := v1alpha1.Source{VolumeSnapshot: strings.TrimPrefix(d.source, "handle-"), SnapshotID: d.source}
	return record.Status.State == v1alpha1.Created && record.Status.VolumeID == d.id && record.Restored() == "latest" &&
		record.Status.Source != nil && *record.Status.Source == want && *record.Spec.Decision.Source == want
}

// counts is what some runs went through.
type counts struct {
	claims, attempts, faults, arrived, kills, snapshots int
	// struck tells of each fault whether it has ever taken effect.
	struck map[string]bool
}

func (c *counts) add(r *run) {
	c.claims += len(r.claims)
	c.attempts += len(r.attempts)
	c.snapshots += int(r.taken.Load())
	if c.struck == nil {
		c.struck = map[string]bool{}
		for _, f := range r.faults {
			c.struck[f.name] = false
		}
	}
	for _, a := range r.attempts {
		if a.struck.Load() {
			c.faults++
			c.struck[a.name] = true
		}
	}
	r.backend.change(func() {
		for _, sources := range r.backend.sources {
			c.arrived += len(sources)
		}
	})
	for _, p := range r.replicas {
		c.kills += int(p.kills.Load())
	}
}

func (c counts) String() string {
	return fmt.Sprintf("%d claims, %d calls (%d struck by a fault, %d reached the driver), %d kills, %d snapshots", c.claims, c.attempts, c.faults, c.arrived, c.kills, c.snapshots)
}
