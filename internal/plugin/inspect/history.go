package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A history is of one member, or of a claim or a volume that is no member's.
type history struct {
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	Changed   change    `json:"diskChanged"`
	Summary   []string  `json:"summary"`
	Disks     []*volume `json:"disks"`
	Timeline  []entry   `json:"timeline"`

	// claims are the names under which it has had disks. A volume that no claim has had has one empty name.
	claims []string
}

// A change says whether a claim's name has had more than one disk.
type change string

const (
	changed    change = "Yes"
	unchanged  change = "No"
	cannotTell change = "Unknown"
)

// History shows one timeline for each member that typed stands for, across all the volumes that it has had.
func (s Session) History(ctx context.Context, typed string) error {
	c, t, err := s.find(ctx, s.Namespace, typed, cluster.Snapshots)
	if err != nil {
		return err
	}
	items := c.histories(t)
	return show(s, c, items, func(p *page.Page) {
		if len(items) == 0 {
			p.Prose("", typed+" has no claim, and no volume is known to have been its own.")
		}
		for _, h := range items {
			h.layOut(p, s.Format == wideFormat)
		}
	})
}

func (c *view) histories(t cluster.Target) (items []history) {
	owner := func(v *volume) [2]string {
		return [2]string{v.Namespace, cmp.Or(v.Member, v.ClaimName, v.PVName, v.ID)}
	}
	owners := sift.Unique(sift.Map(t.Volumes, owner))
	if len(owners) == 0 && len(c.PastClaims(t)) > 0 { // all of its disks have gone to others
		owners = [][2]string{{c.Namespace, t.Name}}
	}
	for _, key := range owners {
		h := history{Namespace: key[0], Name: key[1]}
		own := sift.Only(c.Volumes, func(v *volume) bool { return owner(v) == key })
		h.claims = sift.Map(own, func(v *volume) string { return v.ClaimName })
		if len(own) == 0 {
			h.claims = c.PastClaims(t)
		} else if m := c.MemberNamed(h.Name); m != nil {
			h.claims = append(h.claims, sift.Map(m.Slots(), member.Slot.Claim)...)
		}
		h.claims = sift.Unique(h.claims)
		items = append(items, c.fill(h, own))
	}
	return items
}

// gotAt is when one of the history's claims first had v. It is zero if none ever did.
func (h history) gotAt(v *volume) time.Time {
	for _, past := range v.Tenures {
		if past.Namespace == h.Namespace && slices.Contains(h.claims, past.Claim) {
			return past.From
		}
	}
	return time.Time{}
}

// fill adds every volume that the history's claims have had, also those that another claim has now.
func (c *view) fill(h history, own []*volume) history {
	all := sift.Only(c.Volumes, func(v *volume) bool { return slices.Contains(own, v) || !h.gotAt(v).IsZero() })
	rank := func(v *volume) int { // the present disks come last
		if v.HasClaim() && slices.Contains(own, v) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b *volume) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), h.gotAt(a).Compare(h.gotAt(b))) })
	h.Disks, h.Timeline, h.Changed = append([]*volume{}, sift.Only(all, (*volume).IsDisk)...), []entry{}, unchanged
	for _, v := range all {
		h.Timeline = append(h.Timeline, timeline(v, slices.Index(h.Disks, v)+1)...)
	}
	for _, snapshot := range c.snapshotsOf(cluster.Target{}) {
		if slices.Contains(h.claims, snapshot.Claim) && snapshot.Claim != "" {
			message := fmt.Sprintf("VolumeSnapshot %s of claim %s", snapshot.VolumeSnapshot, snapshot.Claim)
			h.Timeline = append(h.Timeline, entry{Time: snapshot.Taken, Reason: "Snapshot", Message: message})
		}
	}
	slices.SortStableFunc(h.Timeline, func(a, b entry) int { return a.Time.Compare(b.Time.Time) })
	for _, claim := range h.claims {
		verdict, summary := c.verdict(h, claim)
		h.Summary = append(h.Summary, summary)
		if verdict == changed || h.Changed == unchanged {
			h.Changed = verdict
		}
	}
	return h
}

func (h history) layOut(p *page.Page, wide bool) {
	p.Gap()
	p.Section(text.Safe(h.Name)+": ", h.Summary)
	entries := h.Timeline
	if !wide {
		entries = happenings(entries)
	}
	if len(entries) > 0 {
		p.Gap()
		p.Table([]string{"TIME (UTC)", "DISK", "WHAT"}, sift.Map(entries, entry.row))
	}
	var disks [][]string
	for i, v := range h.Disks {
		disks = append(disks, []string{strconv.Itoa(i + 1), v.ID, string(v.State), v.ClaimName, v.Zone, size(v.Bytes), v.PVName})
	}
	if len(disks) > 0 {
		p.Gap()
		p.Table([]string{"DISK", "VOLUME ID", "STATE", "CLAIM", "ZONE", "SIZE", "PV"}, disks)
	}
}
