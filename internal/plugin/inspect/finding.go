package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A cause is what explain finds. Its values are part of the JSON output.
type cause string

// The causes that explain has evidence for.
const (
	wrongZone         cause = "WrongZone"
	wrongNode         cause = "WrongNode"
	claimsApart       cause = "ClaimsApart"
	held              cause = "Held"
	stillAttached     cause = "StillAttached"
	twoFolders        cause = "HostPath"
	twoWriters        cause = "TwoWriters"
	sharedDisk        cause = "SharedDisk"
	nodeNotReady      cause = "NodeNotReady"
	driverMissing     cause = "DriverMissing"
	releasedVolume    cause = "ReleasedVolume"
	annotationRefused cause = "AnnotationRefused"
	reuseRefused      cause = "ReuseRefused"
	populatorRefused  cause = "PopulatorRefused"
	notPopulated      cause = "NotPopulated"
	swapRunning       cause = "SwapRunning"
	swapFailed        cause = "SwapFailed"
	swapRemoved       cause = "SwapRemoved"
	claimTerminating  cause = "ClaimTerminating"
	pvTerminating     cause = "PVTerminating"
	ownerTerminating  cause = "OwnerTerminating"
	claimPending      cause = "ClaimPending"
	claimStale        cause = "ClaimStale"
	claimLost         cause = "ClaimLost"
	claimMissing      cause = "ClaimMissing"
	claimShared       cause = "ClaimShared"
	notMounted        cause = "ClaimNotMounted"
	templateChanged   cause = "TemplateChanged"
	resizePending     cause = "ResizePending"
	unclaimed         cause = "Unclaimed"
)

// The states of a pod for which no volume is seen to be in the way.
const (
	unscheduled cause = "Unscheduled"
	notReady    cause = "NotReady"
	stopping    cause = "Stopping"
	noPod       cause = "NoPod"
	scaledAway  cause = "ScaledAway"
	unknown     cause = "Unknown"
	healthy     cause = "Healthy"
)

// A finding is one cause, as it holds for one subject. Its sentences name their objects, since findings are grouped.
type finding struct {
	Namespace string   `json:"namespace,omitempty"`
	Name      string   `json:"name"`
	Cause     cause    `json:"cause"`
	Summary   string   `json:"summary"`
	Evidence  []string `json:"evidence,omitempty"`
	Fixes     []fix    `json:"fixes,omitempty"`
}

// A fix is one step. A finding's are run in order, but for the options.
type fix struct {
	Kind        fixKind        `json:"kind"`
	Description string         `json:"description"`
	Command     advice.Command `json:"command"`
}

type fixKind string

const (
	repair  fixKind = "Repair"
	lasting fixKind = "Lasting"
	option  fixKind = "Option"
)

var fixLabels = map[fixKind]string{repair: "Repair:", lasting: "Lasting fix:", option: "Option:"}

func found(why cause, format string, args ...any) *finding {
	return &finding{Cause: why, Summary: fmt.Sprintf(format, args...)}
}

func (f *finding) saw(format string, args ...any) {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
}

func (f *finding) offer(kind fixKind, description string, run advice.Command) {
	f.Fixes = append(f.Fixes, fix{kind, description, run})
}

// layOutFindings prints each cause once, for all of its subjects, and repeats no sentence or command.
func layOutFindings(p *page.Page, findings []finding) {
	causes := sift.Unique(sift.Map(findings, func(f finding) cause { return f.Cause }))
	if slices.Contains(causes, pvTerminating) { // the rescue of a claim needs a PV that stays
		causes = sift.Unique(append([]cause{pvTerminating}, causes...))
	}
	for _, why := range causes {
		var names, summaries, evidence []string
		var fixes []fix
		for _, f := range sift.Only(findings, func(f finding) bool { return f.Cause == why }) {
			names, summaries, evidence = append(names, f.Name), append(summaries, f.Summary), append(evidence, f.Evidence...)
			for _, step := range f.Fixes {
				if !slices.ContainsFunc(fixes, func(earlier fix) bool { return slices.Equal(earlier.Command, step.Command) }) {
					fixes = append(fixes, step)
				}
			}
		}
		p.Gap()
		p.Prose("", fmt.Sprintf("%s: %s", strings.Join(sift.Unique(names), ", "), why))
		p.Section("  ", sift.Unique(summaries))
		p.Section("  Evidence:    ", sift.Unique(evidence))
		for _, step := range fixes {
			p.Prose(fmt.Sprintf("  %-13s", fixLabels[step.Kind]), step.Description)
			p.Command(step.Command)
		}
	}
}
