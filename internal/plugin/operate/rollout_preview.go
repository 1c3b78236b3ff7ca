package operate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// describe is what the user agrees to.
func (job rolloutJob) describe(r checkedRollout, o SwapOptions) string {
	var p page.Page
	p.Prose("", fmt.Sprintf("%s, one member at a time, in namespace %s.", job.title, r.Namespace))
	p.Section("  Order: ", r.turns())
	p.Section("  Skips: ", r.skipped())
	if r.found == nil || len(r.plans) > 0 {
		describeSwaps(&p, o)
	}
	if r.found != nil && len(r.plans) < len(r.found.Queue()) {
		p.Section("  Grows: ", []string{
			"with no stop. A pod restarts only if its file system does not grow while it runs",
			"if the driver turns out not to expand volumes, the member stops and gets new volumes with its data",
		})
	}
	if job.updateTemplate && len(job.templates) > 0 {
		p.Section("  Then:  ", append([]string{"the StatefulSet is deleted without its pods and claims, and created again with:"},
			sift.Map(job.templates, rollout.TemplateChange.String)...))
	}
	for _, warning := range sift.Unique(slices.Concat(r.warnings(), job.warnings)) {
		p.Prose("Warning: ", warning)
	}
	return p.String()
}

func describeSwaps(p *page.Page, o SwapOptions) {
	how := "evicted, once all other members are Ready and the disruption budgets allow it"
	if o.DisableEviction {
		how = "deleted once all other members are Ready, whatever disruption budgets say"
	}
	p.Prose("  Stops: ", "each member that gets new volumes: "+how)
	p.Prose("  Keeps: ", "the volumes that are replaced, with all their data, for "+text.Duration(o.KeepFor)+" at least")
}

// turns has a line for each member that needs a change, in order.
func (r checkedRollout) turns() []string {
	if r.found == nil {
		return []string{"those of " + strings.Join(r.Spec.Swap.MemberNames(), ", ") + " that need a change"}
	}
	return sift.Map(r.found.Queue(), func(m rollout.Member) string {
		name := m.Name
		if m.Health == rollout.Stranded {
			name += " (stranded)"
		}
		return name + ": " + r.describeWay(m)
	})
}

func (r checkedRollout) describeWay(m rollout.Member) string {
	open, planned := r.found.Open[m.Name], r.plans[m.Name]
	switch {
	case m.Way == v1alpha1.ByGrowth:
		return "grows in place: " + strings.Join(sift.Map(open.Growing(), func(c rollout.Claim) string {
			return fmt.Sprintf("%s from %s to %s", c.Name, &c.Capacity, &c.WantSize)
		}), ", ")
	case r.Spec.Swap.From.Volumes != nil:
		return "goes back to " + strings.Join(sift.Map(open.Wants, func(c rollout.Claim) string { return "PV " + c.WantVolume }), ", ")
	case planned == nil:
		return "new volumes with its data, once the members below it run"
	}
	claims := make([]string, len(open.Slots))
	for i, slot := range open.Slots {
		claims[i] = slot.Claim() + ": " + strings.TrimPrefix(describeVolume(planned, slot), "; ")
	}
	how := "by " + strings.ToLower(string(planned.Method))
	if planned.MethodReason != "" {
		how += ", since " + planned.MethodReason
	}
	return fmt.Sprintf("new volumes %s (%s)", how, strings.Join(claims, "; "))
}

func (r checkedRollout) skipped() []string {
	if r.found == nil {
		return nil
	}
	queue := r.found.Queue()
	names := sift.Only(r.Spec.Swap.MemberNames(), func(name string) bool {
		return !slices.ContainsFunc(queue, func(m rollout.Member) bool { return m.Name == name })
	})
	switch {
	case len(names) == 0:
		return nil
	case rollout.OnlyFreesStranded(r.Spec):
		return []string{strings.Join(names, ", ") + ": not stranded, and no place, class or size is named"}
	}
	return []string{strings.Join(names, ", ") + ": as asked already"}
}

func (r checkedRollout) warnings() (all []string) {
	for _, name := range r.Spec.Swap.MemberNames() {
		if planned := r.plans[name]; planned != nil {
			all = append(all, planned.Warnings...)
		}
	}
	return append(all, sift.Map(r.definitionChanges(), func(change string) string { return "afterwards, " + change })...)
}

// definitionChanges is for a workload that mounts its claims by name. A set has its templates instead.
func (r checkedRollout) definitionChanges() (sentences []string) {
	if r.Spec.Swap.Workload == nil || r.found == nil {
		return nil
	}
	for name, m := range r.found.Open {
		if planned := r.plans[name]; planned != nil {
			return definitionChanges(planned.Claims,
				sift.Map(m.Wants, func(c rollout.Claim) *corev1.PersistentVolumeClaim { return m.Claim(c.Name) }))
		}
		for _, c := range m.Growing() {
			sentences = append(sentences,
				changeInGit(c.Name, fmt.Sprintf("spec.resources.requests.storage from %s to %s", &c.Request, &c.WantSize)))
		}
	}
	return sentences
}

func (s Session) sayTemplateChanges(job rolloutJob) {
	if len(job.templates) == 0 {
		return
	}
	name := job.members[0].Set.Name
	if job.updateTemplate {
		s.Sayf("Make the same change to StatefulSet %s in Git, or its next apply is refused:", name)
	} else {
		s.Sayf("A new member of StatefulSet %s still gets what its template says. "+
			"Run this for sts/%[1]s with --update-template, and change in Git:", name)
	}
	for _, change := range job.templates {
		s.Sayf("  %s", change)
	}
}
