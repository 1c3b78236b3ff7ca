package check

import (
	"maps"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// deadNodes reports the nodes that are not Ready, or have gone, and still have volumes of the driver.
func (d *driver) deadNodes(s *section) {
	if !d.Sees(cluster.Nodes) {
		return
	}
	stuck, gone := map[string][]string{}, []string{}
	for _, hold := range sift.Only(d.Holds, func(h *v1alpha1.VolumeHold) bool { return h.Spec.Driver == d.name }) {
		if node, state := d.Holder(hold); state == cluster.NodeNotReady {
			stuck[node] = append(stuck[node], hold.Spec.VolumeID)
		} else if state == cluster.NodeGone {
			gone = append(gone, node)
		}
	}
	for claim, pods := range d.podsByClaim {
		for _, pod := range pods {
			if pv := d.volumeOf(claim); pv != nil && driverOf(pv) == d.name && d.isDown(pod.Spec.NodeName) {
				stuck[pod.Spec.NodeName] = append(stuck[pod.Spec.NodeName], volumes.HeldUnder(pv).ID)
			}
		}
	}
	var described []string
	var taints []command
	for _, node := range slices.Sorted(maps.Keys(stuck)) {
		if !lifecycle.OutOfService(d.nodes[node]) {
			described = append(described, node+" ("+count(len(distinct(stuck[node])), "volume")+")")
			stillDown, taint := cluster.OutOfServiceArgs(d.nodes[node])
			taints = append(taints, kubectl(stillDown...).then(taint...))
		}
	}
	if len(taints) > 0 {
		s.add(problem, "Volumes are still in use on "+plural(len(taints), "node")+" "+some(described)+", which cannot let go of them while not Ready"+
			". Bring the node back. Or make sure that it is off, give it this taint, and remove the taint once the node is back:", taints...)
	}
	if gone = distinct(gone); len(gone) > 0 {
		s.add(warning, "There are holds of the deleted "+plural(len(gone), "node")+" "+some(gone)+". The controller ends them after its --node-gone-wait.")
	}
}

// isDown is false for a node that cannot be seen.
func (c *Cluster) isDown(name string) bool {
	return c.nodes[name] != nil && !lifecycle.NodeReady(c.nodes[name])
}
