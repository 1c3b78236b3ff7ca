package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// verdict says whether a claim's name has had more than one disk. Two PVs with one ID are one disk.
// It goes by the same entries as the timeline, and names no cause.
func (c *view) verdict(h history, claim string) (change, string) {
	if claim == "" {
		return cannotTell, fmt.Sprintf("No claim is known to have had %s.", h.Name)
	}
	disks := sift.Only(h.Disks, func(v *volume) bool { return v.TenureOf(h.Namespace, claim) != nil || v.ClaimName == claim })
	if len(disks) == 0 {
		return cannotTell, fmt.Sprintf("Claim %s has no disk, and none is known from before.", claim)
	}
	now := sift.First(disks, func(v *volume) bool { return v.HasClaim() && v.Namespace == h.Namespace && v.ClaimName == claim })
	last := cmp.Or(now, disks[len(disks)-1])
	earlier := sift.Only(disks, func(v *volume) bool { return v.Title() != last.Title() })
	switch {
	case len(earlier) > 0 && now != nil:
		before := earlier[len(earlier)-1]
		return changed, fmt.Sprintf("The disk changed: claim %s has had %d disks. It is now on %s%s. Before, it had %s, %s.",
			claim, len(sift.Unique(sift.Map(disks, (*volume).Title))), now.Title(), origin(now), before.Title(), whereabouts(before))
	case now == nil && c.Sees(cluster.Claims):
		return changed, fmt.Sprintf("Claim %s has lost its disk: it last had %s, %s.", claim, last.Title(), whereabouts(last))
	case len(earlier) > 0:
		return changed, fmt.Sprintf("The disk changed: claim %s has had more than one disk, and the last is %s.", claim, last.Title())
	}
	return c.verdictOnOneDisk(claim, disks[0], last)
}

// verdictOnOneDisk is for a claim that is known to have had only v. first is the oldest PV of that disk.
func (c *view) verdictOnOneDisk(claim string, first, v *volume) (change, string) {
	is := fmt.Sprintf("Claim %s is on %s%s, known since %s.", claim, v.Title(), origin(v), page.Moment(first.Made().Time))
	others := sift.Only(v.Tenures, func(t cluster.Tenure) bool { return t.Namespace != v.Namespace || t.Claim != claim })
	set := sift.Named(c.Sets, v.Set)
	switch namesakes := c.namesakes(v); {
	case v.Member != "" && set != nil && v.Claim != nil && len(member.Match(v.Claim, c.Sets))+len(c.PodsUsing(v)) == 0:
		return changed, fmt.Sprintf("The disk changed: StatefulSet %s no longer has a template for claim %s, which still has %s.", v.Set, claim, v.Title())
	case v.PV != nil && v.PV.Spec.HostPath != nil && v.PV.Spec.NodeAffinity == nil:
		return cannotTell, fmt.Sprintf("Claim %s is on the hostPath %s, which is another folder on each node. "+
			"If its pod has changed nodes, the data is still on the earlier one.", claim, v.ID)
	case first.Record == nil:
		return cannotTell, is + " Without its record, an earlier disk that was deleted would not show."
	case len(namesakes) > 0:
		return cannotTell, is + " " + strings.Join(namesakes, " ")
	case len(others) > 0 && others[0] == v.Tenures[0]:
		return cannotTell, is + " No earlier disk of this claim is known."
	}
	summary := fmt.Sprintf("The disk never changed: claim %s has had only %s%s, known since %s.", claim, v.Title(), origin(v), page.Moment(first.Made().Time))
	if len(others) > 0 {
		summary += fmt.Sprintf(" Claim %s/%s had that disk for a time, from %s.", others[0].Namespace, others[0].Claim, page.Moment(others[0].From))
	}
	if set != nil && first.Made().Sub(set.CreationTimestamp.Time) > time.Hour {
		summary += " The set is older than this disk, so the member may have had one before, of which no record is left."
	}
	return unchanged, summary
}

// origin says where a disk's data came from, as a clause. It is empty if that is not known.
func origin(v *volume) string {
	if v.Record != nil && slices.ContainsFunc(v.Record.Status.Timeline, func(e v1alpha1.Entry) bool { return e.Reason == v1alpha1.Copied }) {
		return ", which started as a verified copy"
	}
	if own := v.TenureOf(v.Namespace, v.ClaimName); own != nil && *own != v.Tenures[0] {
		previous := v.Tenures[slices.Index(v.Tenures, *own)-1]
		return fmt.Sprintf(", which it got from claim %s/%s", previous.Namespace, previous.Claim)
	}
	if v.Source != nil || (v.Record != nil && v.Record.Spec.Decision != nil) {
		return ", which started " + v.Source.Describe()
	}
	return ""
}

func whereabouts(v *volume) string {
	if v.HasClaim() {
		return fmt.Sprintf("which claim %s/%s has now", v.Namespace, v.ClaimName)
	}
	return "which is now " + string(v.State)
}
