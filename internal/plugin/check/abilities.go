package check

import (
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// A need is something that a user can add. Its values are part of the JSON output.
type need string

const (
	needsController need = "Controller"
	needsSnapshots  need = "Snapshots"
	needsTools      need = "ToolsImage"
	needsPopulator  need = "Populator"
	needsWrapping   need = "Wrapping"
	needsEnforcing  need = "EnforceMode"
)

// additions has the needs in the order in which to meet them.
var additions = []struct {
	need      need
	what, how string
}{
	{needsController, "A running controller", "Install the Helm chart, or apply the output of the verb manifests"},
	{needsSnapshots, "Snapshots", "Install the snapshot CRDs and controller, and create a VolumeSnapshotClass for this driver"},
	{needsTools, "The tools image", "Name it in the chart's values, or give manifests --tools-image"},
	{needsPopulator, "The populator", "Run the verb use-populator for each StatefulSet, or label its namespace for the populate policy"},
	{needsWrapping, "A wrapped driver", "Wrap it with the verb inject, unless your provider manages it"},
	{needsEnforcing, "Enforce mode", "Annotate the CSIDriver with csi-ordinal.io/mode=enforce once check finds no problem"},
}

// An ability is one feature of csi-ordinal, as it stands with one driver.
type ability struct {
	Name  string `json:"name"`
	Works bool   `json:"works"`
	// Needs has all that the feature lacks.
	Needs []need `json:"needs,omitempty"`
}

// abilities says what works with the driver, and what would add the rest.
func (d *driver) abilities(s *section) {
	if !d.Sees(cluster.Pods, cluster.CSINodes, cluster.SnapshotClasses, cluster.Sets, cluster.Classes, cluster.Namespaces,
		validatingPolicies, mutatingPolicies) {
		return
	}
	s.abilities = d.listAbilities()
	names := func(pass func(ability) bool) string {
		return join(sift.Map(sift.Only(s.abilities, pass), func(a ability) string { return a.Name }))
	}
	s.fact("Works", names(func(a ability) bool { return a.Works }))
	for _, addition := range additions {
		if lacking := names(func(a ability) bool { return slices.Contains(a.Needs, addition.need) }); lacking != "" {
			s.fact("Needs", addition.what+", for "+lacking+". "+addition.how)
		}
	}
}

func (d *driver) listAbilities() (all []ability) {
	wrapped := len(d.wrappedControllers) > 0 && len(d.bareControllers) == 0
	templates := d.templates()
	enforces := slices.Equal(d.modesFor(nil), []policy.Mode{policy.Enforce})
	met := map[need]bool{
		needsController: len(d.controllerImages()) > 0,
		needsSnapshots:  len(d.snapshotClasses()) > 0,
		needsTools:      d.hasTools(),
		needsPopulator:  len(templates) > 0 && !slices.ContainsFunc(templates, func(t claimTemplate) bool { return !t.covered }),
		needsWrapping:   len(d.wrappedNodes) > 0 && len(d.bareNodes) == 0,
		needsEnforcing:  enforces || len(d.proxies) == 0,
	}
	add := func(name string, needs ...need) {
		lacking := sift.Unique(sift.Only(needs, func(n need) bool { return !met[n] }))
		all = append(all, ability{Name: name, Works: len(lacking) == 0, Needs: lacking})
	}
	// The proxy, or else the populator, decides on a new volume. A proxy that only observes follows annotations, and places nothing.
	annotations, placing := []need{needsController, needsPopulator}, []need{needsController, needsPopulator}
	if wrapped {
		annotations, placing = nil, []need{needsEnforcing}
	}
	add("list")
	add("explain")
	add("history", needsController)
	add("keep-for", needsController)
	add("snapshot", needsSnapshots)
	add("restore", needsController, needsSnapshots)
	add("move by snapshot", needsController, needsSnapshots)
	add("move by copy", needsController, needsTools)
	add("clone", needsController, needsSnapshots)
	add("schedule", needsSnapshots, needsTools)
	add("browse", needsController, needsTools)
	add("initial-snapshot", slices.Concat(annotations, []need{needsSnapshots})...)
	if len(d.topologyKeys()) > 0 {
		add("zones", annotations...)
		add("placement", placing...)
	}
	add("reuse", slices.Concat(annotations, []need{needsController})...)
	add("guard", needsWrapping, needsEnforcing)
	return all
}
