package operate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A preview is what the user agrees to.
type preview struct {
	title                             string
	stops, gets, how, keeps, warnings []string
}

// preview has less to say of a plan that is nil.
func (p proposal) preview(c *cluster.Cluster, plan *plan.Plan, o SwapOptions) preview {
	view := preview{title: fmt.Sprintf("%s, in namespace %s.", p.title, c.Namespace), warnings: p.warnings}
	running, keepFor := member.Names(p.members), text.Duration(o.KeepFor)
	if plan != nil {
		running, view.warnings = plan.Running, slices.Concat(plan.Warnings, view.warnings)
	}
	switch {
	case len(running) == 0:
		view.stops = []string{"nothing, since there is no pod"}
	case p.members[0].Set.SharesClaims():
		budgets := "if disruption budgets allow that"
		if o.DisableEviction {
			budgets = "whatever disruption budgets say"
		}
		claims := strings.Join(sift.Map(p.members[0].Slots(), member.Slot.Claim), ", ")
		view.stops = []string{fmt.Sprintf("every pod that uses %s (deleted, %s)", claims, budgets)}
	case o.DisableEviction:
		view.stops = []string{strings.Join(running, ", ") + " (deleted, whatever disruption budgets say), and no other pod"}
	default:
		view.stops = []string{strings.Join(running, ", ") + " (evicted), and no other pod"}
	}
	for _, slot := range member.SlotsOf(p.members) {
		view.gets = append(view.gets, fmt.Sprintf("%s: %s%s", slot.Claim(), p.contents[slot.Claim()], describeVolume(plan, slot)))
		view.keeps = append(view.keeps, describeKept(slot, sift.Named(c.Claims, slot.Claim()), keepFor))
	}
	data := p.from.Data()
	view.how = describeMethod(plan, data)
	if plan != nil && plan.Method == v1alpha1.BySnapshot {
		view.keeps = append(view.keeps, "the snapshots that the move takes, for "+keepFor+" at least")
		if data.Node != "" || data.Verify != "" || data.BandwidthLimit != "" {
			view.warnings = append(view.warnings, "--from-node, --verify and --bandwidth-limit do nothing in a move by snapshot. Add --method copy to use them.")
		}
	}
	if plan != nil && data.Current && !data.Reshapes() && len(plan.InPlace) > 0 {
		view.warnings = append(view.warnings, "the present volumes of "+strings.Join(plan.InPlace, ", ")+
			" can be reached from there already, so this only copies them")
	}
	switch byName := p.members[0].Set.Kind != ""; {
	case byName && plan != nil:
		for _, change := range definitionChanges(plan.Claims, c.Claims) {
			view.warnings = append(view.warnings, "afterwards, "+change)
		}
	case !byName && data.Reshapes():
		view.warnings = append(view.warnings, "the set's volumeClaimTemplates are not changed, so a new member still gets the class and size that they name.")
	}
	return view
}

// describeVolume gives the size, class and zone of the slot's new volume, as the end of a sentence.
func describeVolume(plan *plan.Plan, slot member.Slot) string {
	if plan == nil {
		return ""
	}
	class, size := "no StorageClass", plan.Sizes[slot.Claim()]
	for _, claim := range plan.Claims {
		if claim.Name == slot.Claim() && claim.StorageClass != "" {
			class = "StorageClass " + claim.StorageClass
		}
		if claim.Name == slot.Claim() && claim.Available {
			class += ", on PV " + claim.NewVolume.Name + " if that is empty"
		}
	}
	described := fmt.Sprintf("; %s of %s", size.String(), class)
	if zone := plan.Zones[slot.Name()]; zone != "" {
		described += ", in zone " + zone
	}
	return described
}

func (v preview) String() string {
	var p page.Page
	p.Prose("", v.title)
	p.Section("  Stops: ", v.stops)
	p.Section("  Gets:  ", v.gets)
	p.Section("  How:   ", v.how)
	p.Section("  Keeps: ", v.keeps)
	for _, warning := range v.warnings {
		p.Prose("Warning: ", warning)
	}
	return p.String()
}

// agree shows the preview and returns nil if the verb may go on, which for a dry run is only to print.
func (s Session) agree(view preview, o SwapOptions) error {
	err := s.Confirm(view.String(), o.Yes || o.DryRun)
	if o.DryRun {
		s.Sayf("This is a dry run, so nothing was changed.")
	}
	return err
}
