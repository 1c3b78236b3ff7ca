package v1alpha1

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// maxTimeline is the most entries that a record keeps.
	maxTimeline = 64
	maxMessage  = 1024
)

// Note adds an entry to the timeline, unless it repeats the last one, as retries do.
// The first entry, which says where the volume came from, is never dropped. Those that name a claim are dropped last.
func (r *VolumeRecord) Note(now time.Time, reason, message string) {
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "")
	}
	timeline := r.Status.Timeline
	if n := len(timeline); n > 0 && timeline[n-1].Reason == reason && timeline[n-1].Message == message {
		return
	}
	timeline = append(timeline, Entry{Time: metav1.NewTime(now), Reason: reason, Message: message})
	for len(timeline) > maxTimeline {
		oldest := 1 + max(0, slices.IndexFunc(timeline[1:len(timeline)-1], func(e Entry) bool { return e.Claim().Name == "" }))
		timeline = slices.Delete(timeline, oldest, oldest+1)
	}
	r.Status.Timeline = timeline
}

// NoteBound adds the entry that says that claim has the volume.
func (r *VolumeRecord) NoteBound(now time.Time, claim Claim) {
	r.Note(now, "Bound", "to claim "+claim.Namespace+"/"+claim.Name)
}

// claimInEntry is how every release begins a Requested or a Bound entry. Nothing else has a volume's earlier claims.
var claimInEntry = regexp.MustCompile(`^(?:Requested for|Bound to) claim ([^/ ]+)/([^, ]+)`)

// Claim is the claim that got the volume by this entry, without its UID. It is zero for any other entry.
func (e Entry) Claim() Claim {
	if match := claimInEntry.FindStringSubmatch(e.Reason + " " + e.Message); match != nil {
		return Claim{Namespace: match[1], Name: match[2]}
	}
	return Claim{}
}

// MarkDeleted records that the volume has gone.
func (r *VolumeRecord) MarkDeleted(now time.Time, message string) {
	if r.Status.State == Deleted {
		return
	}
	r.Status.State, r.Status.Deleted = Deleted, new(metav1.NewTime(now))
	r.Note(now, "Deleted", message)
}

// Expiry is when the record may go: a while after its disk if that was a member's or has been kept, and otherwise with the disk.
// It is false while the volume may exist.
func (r *VolumeRecord) Expiry(retention time.Duration) (time.Time, bool) {
	if r.Status.State != Deleted || r.Status.Deleted == nil {
		return time.Time{}, false
	}
	if r.Spec.Member == nil && !slices.ContainsFunc(r.Status.Timeline, func(e Entry) bool { return e.Reason == "Kept" }) {
		retention = 0
	}
	return r.Status.Deleted.Add(retention), true
}

// Describe says what a volume started with. A nil source is an empty start.
func (s *Source) Describe() string {
	switch {
	case s == nil:
		return "empty"
	case s.VolumeSnapshot != "":
		return fmt.Sprintf("from VolumeSnapshot %q", s.VolumeSnapshot)
	case s.SnapshotID != "":
		return fmt.Sprintf("from snapshot %q", s.SnapshotID)
	}
	return fmt.Sprintf("cloned from volume %q", s.VolumeID)
}

// Restored is the initial-snapshot annotation by which a member's volume was filled, or empty if it was not.
func (r *VolumeRecord) Restored() string {
	if d := r.Spec.Decision; d != nil && d.Source != nil && !d.SourceIgnored && r.Spec.Member != nil && r.Status.VolumeID != "" {
		return d.InitialSnapshot
	}
	return ""
}
