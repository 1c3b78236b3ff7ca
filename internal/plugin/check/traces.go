package check

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

const injectAgain = "If an upgrade did that, inject again, and make inject part of how the driver is installed."

// traces looks for what only a proxy leaves, on a driver that has none, and for proxies that are about to go.
func (d *driver) traces(s *section) {
	for _, w := range d.workloads {
		if !w.marked() && slices.ContainsFunc(d.proxies, w.owns) {
			s.add(problem, "The wrapper was removed from "+w.String()+", and its pods lose it when they are replaced. "+injectAgain)
		}
	}
	if !d.Sees(cluster.Pods) || slices.ContainsFunc(d.driverPods, func(p *driverPod) bool { return p.marked() && (p.driver == d.name || p.driver == "") }) {
		return
	}
	holds := sift.Only(d.Holds, func(h *v1alpha1.VolumeHold) bool { return h.Spec.Driver == d.name })
	decided := sift.Only(d.Records, func(r *v1alpha1.VolumeRecord) bool { return r.Spec.Driver == d.name && r.DecidedByProxy() })
	if len(holds) > 0 {
		s.add(problem, "The driver has "+count(len(holds), "hold")+" and no proxy, so its wrapper was removed. "+injectAgain+
			" If it is to stay unwrapped, delete the holds:", kubectl("delete", "volumeholds", "--field-selector", fields.OneTermEqualSelector("spec.driver", d.name).String()))
	} else if len(decided) > 0 {
		// Records outlive a wrapper that was removed on purpose, so they alone are no problem.
		s.add(warning, "A proxy made "+count(len(decided), "volume")+" for this driver, so its wrapper was removed. "+injectAgain)
	}
}

func (w workload) owns(p *driverPod) bool {
	owner := metav1.GetControllerOfNoCopy(p)
	return owner != nil && w.object == object{strings.ToLower(owner.Kind), p.Namespace, owner.Name}
}

// strayGrants reports the bindings that inject added for a wrapper that is gone.
func (c *Cluster) strayGrants(s *section) {
	if !c.Sees(cluster.Pods) || !c.Sees(workloadKinds...) {
		return
	}
	workloads, pods := c.workloadsAndPods(workload.marked)
	inUse := map[object]bool{}
	for _, w := range slices.Concat(workloads, pods) {
		inUse[w.account()] = true
	}
	var names, ids []string
	for _, g := range c.grants {
		if g.injectedFor != "" && len(g.accounts) > 0 && !slices.ContainsFunc(g.accounts, func(a object) bool { return inUse[a] }) {
			names, ids = append(names, g.name), append(ids, g.injectedFor)
		}
	}
	if len(names) == 0 {
		return
	}
	var commands []command
	for _, id := range distinct(ids) {
		commands = append(commands, deleteInjected(inject.InjectedForLabel+"="+id))
	}
	s.add(problem, "No wrapped pod uses the "+plural(len(names), "binding")+" "+some(names)+", so a wrapper was removed. "+injectAgain+
		" If it is to stay unwrapped, delete what inject added:", commands...)
}

func deleteInjected(selector string) command {
	return kubectl("delete", "clusterrolebindings,rolebindings,serviceaccounts", "-A", "-l", selector)
}
