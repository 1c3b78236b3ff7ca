package check

import (
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// features says how the guard, placement and snapshots stand with the driver.
func (d *driver) features(s *section) {
	if d.Sees(cluster.Pods, cluster.CSINodes) {
		s.fact("Guard", d.guard())
		if len(d.wrappedNodes) > 0 {
			s.fact("Sweep", d.sweep())
		}
		s.fact("Placement", d.placement())
	}
	if d.Sees(cluster.SnapshotClasses) {
		s.fact("Snapshots", d.snapshots())
	}
}

func (d *driver) guard() string {
	switch {
	case len(d.wrappedNodes) == 0:
		return "no: no node is wrapped"
	case !slices.Contains(d.modesFor(nil), policy.Enforce):
		return "only reports a second node"
	case len(d.wrappedNodes) < len(d.registered) || len(d.modesFor(nil)) > 1:
		return "refuses a second node, but not everywhere"
	}
	return "refuses a second node"
}

func (d *driver) sweep() string {
	var off []string
	for _, p := range d.proxies {
		if p.roles.Node && p.proxy.Flag("kubelet-dir") == "" {
			off = append(off, p.Spec.NodeName)
		}
	}
	if len(off) > 0 {
		return "off on " + some(distinct(off)) + ", where the proxy has no --kubelet-dir: a hold that kubelet forgets stays"
	}
	return "on: a hold ends once its node no longer has the volume mounted"
}

func (d *driver) topologyKeys() v1alpha1.Segments {
	keys := v1alpha1.Segments{}
	for _, entry := range d.registered {
		for _, key := range entry.TopologyKeys {
			keys[key] = ""
		}
	}
	return keys
}

func (d *driver) placement() string {
	keys := d.topologyKeys()
	switch {
	case len(keys) == 0:
		return "no, nor the zones annotation: the driver reports no topology"
	case len(d.wrappedControllers) == 0:
		return "only for PVCs that use the populator, since no controller pod is wrapped"
	}
	does := "steers new volumes"
	if !slices.Contains(d.modesFor(nil), policy.Enforce) {
		does = "only reports, unless an annotation asks"
	}
	key, err := placement.ZoneKey([]v1alpha1.Segments{keys}, d.wrappedControllers[0].proxy.Flag("zone-key"))
	if err != nil {
		return does + "; the zones annotation does not work: " + err.Error()
	}
	return does + "; zones go by " + key
}

func (d *driver) snapshotClasses() (names []string) {
	for _, class := range d.SnapshotClasses {
		if class.Driver == d.name {
			names = append(names, class.Name)
		}
	}
	return names
}

func (d *driver) snapshots() string {
	if classes := d.snapshotClasses(); len(classes) > 0 {
		return "yes, with class " + some(classes)
	}
	return "no: no VolumeSnapshotClass names this driver"
}
