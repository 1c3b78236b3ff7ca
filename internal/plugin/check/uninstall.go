package check

import (
	"fmt"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// A step is done when left adds no problem to its section.
type step struct {
	title string
	left  func(*Cluster, *section)
}

// steps is the order for leaving.
var steps = []step{
	{"Put every wrapped driver in observe mode", (*Cluster).enforcingLeft},
	{"Let running swaps end", (*Cluster).swapsLeft},
	{"Put reclaim policies back, and decide on kept volumes and snapshots", (*Cluster).keptLeft},
	{"Take the proxies out", (*Cluster).proxiesLeft},
	{"Delete the proxies' bindings and accounts", (*Cluster).grantsLeft},
	{"Stop using the populator", (*Cluster).populatorLeft},
	{"Delete the controller", (*Cluster).controllerLeft},
	{"Delete the CRDs, roles, policy and namespace", (*Cluster).partsLeft},
	{"Remove the mode annotations", (*Cluster).annotationsLeft},
}

// Uninstall reports on each step of leaving. Only the first that is not done says what to run, since
// a later one can do harm before its turn. For the same reason, none does if something was not read.
func (c *Cluster) Uninstall() *Report {
	if gaps := c.gaps(); gaps != nil {
		return &Report{sections: gaps}
	}
	r := &Report{success: "csi-ordinal is not in this cluster."}
	left := 0
	for i, step := range steps {
		s, state := &section{}, "done"
		step.left(c, s)
		if s.problems() > 0 {
			state, left = "next", left+1
		}
		if left > 0 && (state == "done" || left > 1) {
			s, state = &section{}, "later"
		}
		s.title = fmt.Sprintf("%d. [%s] %s", i+1, state, step.title)
		r.sections = append(r.sections, s)
	}
	if left > 0 {
		r.failure = "csi-ordinal is still there; take the next step, and run this again"
	}
	return r
}

func (c *Cluster) enforcingLeft(s *section) {
	for _, name := range append(c.driverNames(), "") {
		d := c.driver(name)
		enforces := slices.Contains(d.modesFor(nil), policy.Enforce) ||
			slices.ContainsFunc(d.overrides(), func(o override) bool { return o.value != policy.Observe })
		switch {
		case len(d.proxies) == 0 || d.switchedOff() || !enforces:
		case c.csiDrivers[name] != nil:
			s.add(todo, "Driver "+name+" enforces. While its proxies go, one that is left could refuse a volume whose holder has none.",
				object{"csidriver", "", name}.command("annotate", "--overwrite", v1alpha1.ModeAnnotation+"="+string(policy.Observe)))
		default:
			s.add(todo, "The proxies in "+some(d.proxies)+" enforce, and no CSIDriver is known for them. "+
				"Inject them with --mode observe, and remove the mode annotations of their claims and namespaces.")
		}
	}
}

func (c *Cluster) proxiesLeft(s *section) {
	workloads, pods := c.workloadsAndPods(workload.marked)
	for _, w := range workloads {
		if w.template.Annotations[inject.OriginalAnnotation] == "" {
			s.add(todo, "The wrapper in "+w.String()+" is not one that uninject can undo. Install the driver from its own manifests.")
			continue
		}
		s.add(todo, "The wrapper is in "+w.String()+". Take inject out of the way that you install it, or run:",
			w.command("get", "-o", "yaml").pipe("ordinal", "uninject", "-f", "-").pipe("replace", "-f", "-"))
	}
	if len(workloads) == 0 && len(pods) > 0 {
		s.add(todo, "The wrapper is still in "+some(pods)+". Wait for the rollout, or replace the pods that it does not.")
	}
	if s.problems() == 0 {
		return
	}
	s.add(warning, "This restarts the driver's pods, which can break FUSE mounts that they hold.")
	var annotated []string
	for _, set := range c.Sets {
		if asksForNewVolumes(set) {
			annotated = append(annotated, set.Namespace+"/"+set.Name)
		}
	}
	if len(annotated) > 0 {
		s.add(warning, "The annotations of "+plural(len(annotated), "StatefulSet")+" "+some(annotated)+
			" stop working, except through the populator: new volumes start empty, in any zone.")
	}
}

func (c *Cluster) grantsLeft(s *section) {
	if injected := sift.Only(c.grants, func(g grant) bool { return g.injectedFor != "" }); len(injected) > 0 {
		s.add(todo, "Inject added "+some(injected)+".", deleteInjected(inject.InjectedForLabel))
	}
	for _, g := range sift.Only(c.grants, func(g grant) bool { return g.injectedFor == "" }) {
		s.add(todo, "A proxy's role is bound by "+g.String()+".", g.command("delete"))
	}
}

func (c *Cluster) controllerLeft(s *section) {
	workloads, pods := c.workloadsAndPods(workload.isController)
	for _, w := range workloads {
		if release := c.helmRelease(); release != "" {
			s.add(todo, "The controller is "+w.String()+". Uninstall the Helm release "+release+".")
		} else {
			s.add(todo, "The controller is "+w.String()+".", w.command("delete"))
		}
	}
	if len(workloads) == 0 && len(pods) > 0 {
		s.add(todo, "Wait for "+some(pods)+" to end.")
	}
}

func (c *Cluster) partsLeft(s *section) {
	if present := c.partsThatAre(true); len(present) > 0 {
		s.add(todo, "Still there: "+some(present)+". "+count(len(c.Records), "record")+" and "+count(len(c.Holds), "hold")+
			" go with the CRDs; volumes, claims and snapshots stay.",
			c.manifests("unused", "unused", c.placementFlags()...).pipe("delete", "--ignore-not-found", "-f", "-"))
	}
}

func (c *Cluster) annotationsLeft(s *section) {
	var commands []command
	for _, o := range c.allOverrides() {
		commands = append(commands, o.command("annotate", v1alpha1.ModeAnnotation+"-"))
	}
	if len(commands) > 0 {
		s.add(todo, "They do nothing now, but would set the mode of a later installation.", commands...)
	}
}
