package operate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A preview is what the user agrees to.
type preview struct {
	title                   string
	stops, lost, kept, made []string
	classes, warnings       []string
}

// preview has less to say of a plan that is nil.
func (p proposal) preview(c *cluster.Cluster, plan *plan.Plan, o SwapOptions) preview {
	view := preview{title: fmt.Sprintf("%s, in namespace %s.", p.title, c.Namespace), lost: p.lost, warnings: p.warnings}
	running := member.Names(p.members)
	if plan != nil {
		running = plan.Running
		view.classes, view.warnings = classesOf(plan), slices.Concat(plan.Warnings, view.warnings)
	}
	switch {
	case len(running) == 0:
		view.stops = []string{"nothing, since there is no pod"}
	case o.DisableEviction:
		view.stops = []string{strings.Join(running, ", ") + " (deleted, whatever disruption budgets say), and no other pod"}
	default:
		view.stops = []string{strings.Join(running, ", ") + " (evicted), and no other pod"}
	}
	for _, slot := range member.SlotsOf(p.members) {
		view.kept = append(view.kept, fmt.Sprintf("the present volume of %s, %s, for %s at least",
			slot.Claim(), sift.Named(c.Claims, slot.Claim()).Spec.VolumeName, page.Brief(o.KeepFor)))
	}
	if p.from.Current {
		view.kept = append(view.kept, "the snapshots that the move takes, for "+page.Brief(o.KeepFor)+" at least")
		if plan != nil && len(plan.InPlace) > 0 {
			view.warnings = append(view.warnings, "the present volumes of "+strings.Join(plan.InPlace, ", ")+
				" can be reached from there already, so this only copies them")
		}
	}
	for _, m := range p.members {
		if plan != nil && plan.Zones[m.Name()] != "" {
			view.made = append(view.made, m.Name()+" in "+plan.Zones[m.Name()])
		}
	}
	return view
}

func classesOf(plan *plan.Plan) []string {
	var lines []string
	for _, claim := range plan.Claims {
		if claim.StorageClass != "" {
			lines = append(lines, claim.Name+" on StorageClass "+claim.StorageClass)
		}
	}
	return lines
}

func (v preview) String() string {
	var p page.Page
	p.Prose("", v.title)
	section := func(label string, entries []string) {
		for _, entry := range entries {
			p.Prose(fmt.Sprintf("  %-8s ", label), entry)
			label = ""
		}
	}
	section("Stops:", v.stops)
	section("Lost:", v.lost)
	section("Kept:", v.kept)
	section("Zone:", v.made)
	section("Class:", v.classes)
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
