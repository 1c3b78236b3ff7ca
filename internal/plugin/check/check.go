package check

import (
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// Check reports on the installation and on each driver.
func (c *Cluster) Check() *Report {
	own := c.installation()
	r := &Report{sections: []*section{own}, success: "No problem found."}
	for _, name := range c.driverNames() {
		d := c.driver(name)
		s := &section{title: "Driver " + name, driver: name}
		for _, examine := range []func(*section){
			d.coverage, d.modes, d.features, d.populator, d.profile, d.abilities, d.health, d.traces, d.deadNodes, d.rollouts, d.refusals,
		} {
			examine(s)
		}
		r.sections = append(r.sections, s)
	}
	if len(r.sections) == 1 && c.Sees(cluster.CSIDrivers, cluster.CSINodes) {
		own.fact("Drivers", "none")
	}
	// What no driver can be found for goes with the installation.
	nameless := c.driver("")
	nameless.health(own)
	nameless.deadNodes(own)
	nameless.reportEvents(own)
	if pods := sift.Only(nameless.pods, (*driverPod).marked); len(pods) > 0 {
		own.add(problem, "Nothing shows which driver is in the wrapped pods "+some(pods)+", so they count for none. "+
			"Inject them again with --driver-name NAME, which sets the annotation "+v1alpha1.DriverAnnotation+".")
	}
	c.strayGrants(own)
	c.fencing.report(own)
	r.sections = slices.Concat(r.sections, c.gaps())
	return r
}
