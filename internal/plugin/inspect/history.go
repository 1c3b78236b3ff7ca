package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A history is of one member, or of a claim or a volume that is no member's.
type history struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Changed is Yes, No or Unknown.
	Changed  string    `json:"diskChanged"`
	Summary  []string  `json:"summary"`
	Disks    []*volume `json:"disks"`
	Timeline []entry   `json:"timeline"`
}

type entry struct {
	Time metav1.Time `json:"time"`
	// Disk counts from 1, and is 0 for an entry that is about none.
	Disk    int    `json:"disk,omitempty"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// History shows one timeline for each member that typed stands for, across all the volumes that it has had.
func (s Session) History(ctx context.Context, typed string) error {
	c, t, err := s.find(ctx, s.Namespace, typed, snapshotKind)
	if err != nil {
		return err
	}
	owner := func(v *volume) [2]string { return [2]string{v.Namespace, cmp.Or(v.Member, v.Claim, v.PV, v.ID)} }
	var items []history
	for _, v := range t.volumes {
		if !slices.ContainsFunc(items, func(h history) bool { return [2]string{h.Namespace, h.Name} == owner(v) }) {
			all := sift.Only(c.volumes, func(other *volume) bool { return owner(other) == owner(v) })
			items = append(items, c.history(history{Namespace: v.Namespace, Name: owner(v)[1]}, all))
		}
	}
	return show(s, c, items, func(p *page.Page) {
		if len(items) == 0 {
			p.Prose("", typed+" has no claim, and no volume is known to have been its own.")
		}
		for _, h := range items {
			h.layOut(p)
		}
	})
}

func (c *cluster) history(h history, all []*volume) history {
	h.Disks, h.Timeline, h.Changed = sift.Only(all, (*volume).isDisk), []entry{}, "No"
	var claims []string
	for _, v := range all {
		h.Timeline = append(h.Timeline, v.timeline(slices.Index(h.Disks, v)+1)...)
		if !slices.Contains(claims, v.Claim) {
			claims = append(claims, v.Claim)
		}
	}
	for _, snapshot := range c.snapshotsOf(target{kind: "pvc", volumes: all}) {
		message := fmt.Sprintf("VolumeSnapshot %s of claim %s", snapshot.VolumeSnapshot, snapshot.Claim)
		h.Timeline = append(h.Timeline, entry{Time: snapshot.Taken, Reason: "Snapshot", Message: message})
	}
	slices.SortStableFunc(h.Timeline, func(a, b entry) int { return a.Time.Compare(b.Time.Time) })
	for _, claim := range claims {
		changed, summary := c.verdict(claim, sift.Only(h.Disks, func(v *volume) bool { return v.Claim == claim }))
		if h.Summary = append(h.Summary, summary); changed == "Yes" || h.Changed == "No" {
			h.Changed = changed
		}
	}
	return h
}

// verdict says whether a claim's name has had more than one disk. Two PVs with one ID are one disk.
func (c *cluster) verdict(claim string, disks []*volume) (changed, summary string) {
	if len(disks) == 0 {
		return "Unknown", fmt.Sprintf("Claim %s has no disk, and none is known from before.", claim)
	}
	var titles []string
	for _, v := range disks {
		if !slices.Contains(titles, v.title()) {
			titles = append(titles, v.title())
		}
	}
	oldest, now := disks[0], sift.First(disks, func(v *volume) bool { return v.claim != nil })
	since := page.Moment(oldest.made().Time)
	switch {
	case claim == "":
		return "Unknown", fmt.Sprintf("No claim is known to have had %s.", oldest.title())
	case len(titles) > 1 && now != nil:
		return "Yes", fmt.Sprintf("The disk changed: claim %s has had %d disks, and is now on %s.", claim, len(titles), now.title())
	case len(titles) > 1:
		return "Yes", fmt.Sprintf("The disk changed: claim %s has had %d disks.", claim, len(titles))
	case now == nil && c.sees(claimKind):
		return "Yes", fmt.Sprintf("Claim %s has lost its disk: it had %s, which is now %s.", claim, oldest.title(), disks[len(disks)-1].State)
	case now != nil && now.pv != nil && now.pv.Spec.HostPath != nil && now.pv.Spec.NodeAffinity == nil:
		return "Unknown", fmt.Sprintf("Claim %s is on the hostPath %s, which is another folder on each node. If its pod has changed nodes, the data is still on the earlier one.", claim, now.ID)
	case oldest.record == nil:
		return "Unknown", fmt.Sprintf("Claim %s is on %s, known since %s. Without its record, an earlier disk that was deleted would not show.", claim, oldest.title(), since)
	}
	summary = fmt.Sprintf("The disk never changed: claim %s has had only %s, known since %s. Data that went after that was removed from within, as by an init script.",
		claim, oldest.title(), since)
	if set := c.set(oldest.Set); set != nil && oldest.made().Sub(set.CreationTimestamp.Time) > time.Hour {
		summary += " The set is older than this disk, so the member may have had one before, of which no record is left."
	}
	return "No", summary
}

// timeline is the record's, or else what the PV and the claim tell.
func (v *volume) timeline(disk int) []entry {
	var entries []entry
	if v.record != nil {
		for _, e := range v.record.Status.Timeline {
			entries = append(entries, entry{e.Time, disk, e.Reason, e.Message})
		}
		return entries
	}
	if v.claim != nil {
		entries = append(entries, entry{v.claim.CreationTimestamp, disk, "Claimed", "claim " + v.Claim + " was created"})
	}
	if v.pv != nil {
		entries = append(entries, entry{v.pv.CreationTimestamp, disk, "Found", "PV " + v.PV + " was created"})
		if at := v.pv.Status.LastPhaseTransitionTime; at != nil {
			entries = append(entries, entry{*at, disk, string(v.pv.Status.Phase), "the PV's last change of phase"})
		}
	}
	return entries
}

func (h history) layOut(p *page.Page) {
	p.Gap()
	p.Prose("", h.Name+": "+strings.Join(h.Summary, " "))
	for i, v := range h.Disks {
		facts := []string{v.title(), string(v.State)}
		for _, fact := range [][2]string{{"claim ", v.Claim}, {"zone ", v.Zone}, {"", size(v.Bytes)}, {"PV ", v.PV}} {
			if fact[1] != "" && fact[0]+fact[1] != facts[0] {
				facts = append(facts, fact[0]+fact[1])
			}
		}
		if v.Source != nil {
			facts = append(facts, v.Source.Describe())
		}
		p.Prose(fmt.Sprintf("  Disk %d: ", i+1), strings.Join(facts, ", "))
	}
	p.Gap()
	p.Prose("  TIME (UTC)           DISK  ", "WHAT")
	for _, e := range h.Timeline {
		disk := "-"
		if e.Disk > 0 {
			disk = fmt.Sprint(e.Disk)
		}
		p.Prose(fmt.Sprintf("  %s  %-6s", e.Time.UTC().Format(time.DateTime), disk), strings.TrimSuffix(e.Reason+": "+e.Message, ": "))
	}
}
