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
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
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
	c, t, err := s.find(ctx, s.Namespace, typed, cluster.Snapshots)
	if err != nil {
		return err
	}
	owner := func(v *volume) [2]string {
		return [2]string{v.Namespace, cmp.Or(v.Member, v.ClaimName, v.PVName, v.ID)}
	}
	var items []history
	for _, v := range t.Volumes {
		if !slices.ContainsFunc(items, func(h history) bool { return [2]string{h.Namespace, h.Name} == owner(v) }) {
			all := sift.Only(c.Volumes, func(other *volume) bool { return owner(other) == owner(v) })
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

func (c *view) history(h history, all []*volume) history {
	h.Disks, h.Timeline, h.Changed = sift.Only(all, (*volume).IsDisk), []entry{}, "No"
	for _, v := range all {
		h.Timeline = append(h.Timeline, timeline(v, slices.Index(h.Disks, v)+1)...)
	}
	for _, snapshot := range c.snapshotsOf(cluster.Target{Kind: cluster.ClaimTarget, Volumes: all}) {
		message := fmt.Sprintf("VolumeSnapshot %s of claim %s", snapshot.VolumeSnapshot, snapshot.Claim)
		h.Timeline = append(h.Timeline, entry{Time: snapshot.Taken, Reason: "Snapshot", Message: message})
	}
	slices.SortStableFunc(h.Timeline, func(a, b entry) int { return a.Time.Compare(b.Time.Time) })
	for _, claim := range sift.Unique(sift.Map(all, func(v *volume) string { return v.ClaimName })) {
		changed, summary := c.verdict(claim, sift.Only(h.Disks, func(v *volume) bool { return v.ClaimName == claim }))
		h.Summary = append(h.Summary, summary)
		if changed == "Yes" || h.Changed == "No" {
			h.Changed = changed
		}
	}
	return h
}

// verdict says whether a claim's name has had more than one disk. Two PVs with one ID are one disk.
func (c *view) verdict(claim string, disks []*volume) (changed, summary string) {
	if len(disks) == 0 {
		return "Unknown", fmt.Sprintf("Claim %s has no disk, and none is known from before.", claim)
	}
	titles := sift.Unique(sift.Map(disks, (*volume).Title))
	oldest, now := disks[0], sift.First(disks, (*volume).HasClaim)
	since := page.Moment(oldest.Made().Time)
	switch {
	case claim == "":
		return "Unknown", fmt.Sprintf("No claim is known to have had %s.", oldest.Title())
	case len(titles) > 1 && now != nil:
		return "Yes", fmt.Sprintf("The disk changed: claim %s has had %d disks, and is now on %s.", claim, len(titles), now.Title())
	case len(titles) > 1:
		return "Yes", fmt.Sprintf("The disk changed: claim %s has had %d disks.", claim, len(titles))
	case now == nil && c.Sees(cluster.Claims):
		return "Yes", fmt.Sprintf("Claim %s has lost its disk: it had %s, which is now %s.", claim, oldest.Title(), disks[len(disks)-1].State)
	case now != nil && now.PV != nil && now.PV.Spec.HostPath != nil && now.PV.Spec.NodeAffinity == nil:
		return "Unknown", fmt.Sprintf("Claim %s is on the hostPath %s, which is another folder on each node. If its pod has changed nodes, the data is still on the earlier one.", claim, now.ID)
	case oldest.Record == nil:
		return "Unknown", fmt.Sprintf("Claim %s is on %s, known since %s. Without its record, an earlier disk that was deleted would not show.", claim, oldest.Title(), since)
	}
	summary = fmt.Sprintf("The disk never changed: claim %s has had only %s, known since %s. Data that went after that was removed from within, as by an init script.",
		claim, oldest.Title(), since)
	if set := sift.Named(c.Sets, oldest.Set); set != nil && oldest.Made().Sub(set.CreationTimestamp.Time) > time.Hour {
		summary += " The set is older than this disk, so the member may have had one before, of which no record is left."
	}
	return "No", summary
}

// timeline is the record's, or else what the PV and the claim tell.
func timeline(v *volume, disk int) []entry {
	var entries []entry
	if v.Record != nil {
		for _, e := range v.Record.Status.Timeline {
			entries = append(entries, entry{e.Time, disk, e.Reason, e.Message})
		}
		return entries
	}
	if v.Claim != nil {
		entries = append(entries, entry{v.Claim.CreationTimestamp, disk, "Claimed", "claim " + v.ClaimName + " was created"})
	}
	if v.PV != nil {
		entries = append(entries, entry{v.PV.CreationTimestamp, disk, "Found", "PV " + v.PVName + " was created"})
		if at := v.PV.Status.LastPhaseTransitionTime; at != nil {
			entries = append(entries, entry{*at, disk, string(v.PV.Status.Phase), "the PV's last change of phase"})
		}
	}
	return entries
}

func (h history) layOut(p *page.Page) {
	p.Gap()
	p.Prose("", h.Name+": "+strings.Join(h.Summary, " "))
	for i, v := range h.Disks {
		facts := []string{v.Title(), string(v.State)}
		for _, fact := range [][2]string{{"claim ", v.ClaimName}, {"zone ", v.Zone}, {"", size(v.Bytes)}, {"PV ", v.PVName}} {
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
