package check

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// driverNames returns every CSI driver that the cluster shows, sorted.
func (c *Cluster) driverNames() []string {
	var names []string
	for name := range c.csiDrivers {
		names = append(names, name)
	}
	for _, node := range c.CSINodes {
		for _, d := range node.Spec.Drivers {
			names = append(names, d.Name)
		}
	}
	for _, pv := range c.volumes {
		names = append(names, driverOf(pv))
	}
	for _, hold := range c.Holds {
		names = append(names, hold.Spec.Driver)
	}
	for _, p := range c.driverPods {
		names = append(names, p.driver)
	}
	return distinct(names)
}

// driverOf is empty for a PV that no CSI driver serves.
func driverOf(pv *corev1.PersistentVolume) string {
	switch {
	case pv == nil:
		return ""
	case pv.Spec.CSI != nil:
		return pv.Spec.CSI.Driver
	}
	return pv.Annotations["pv.kubernetes.io/migrated-to"]
}

// nameDriverPods goes from the strongest evidence to the weakest. Evidence that fits two drivers is none.
func (c *Cluster) nameDriverPods() {
	known := c.driverNames()
	for _, p := range c.driverPods {
		var declared, mentioned []string
		for _, w := range p.wirings {
			if name := w.DeclaredName(); slices.Contains(known, name) {
				declared = append(declared, name)
			}
			mentioned = append(mentioned, w.Mentions(known)...)
		}
		p.driver = cmp.Or(p.Annotations[v1alpha1.DriverAnnotation], only(declared), only(mentioned))
	}
	c.nameByRegistration()
	c.nameByImage()
}

// nameByRegistration pairs a node's one nameless pod with the one driver there that has no pod.
func (c *Cluster) nameByRegistration() {
	onNode := map[string][]*driverPod{}
	for _, p := range c.driverPods {
		if p.roles.Node {
			onNode[p.Spec.NodeName] = append(onNode[p.Spec.NodeName], p)
		}
	}
	for _, node := range c.CSINodes {
		pods := onNode[node.Name]
		var podless []string
		for _, d := range node.Spec.Drivers {
			if !slices.ContainsFunc(pods, func(p *driverPod) bool { return p.driver == d.Name }) {
				podless = append(podless, d.Name)
			}
		}
		if nameless := sift.Only(pods, func(p *driverPod) bool { return p.driver == "" }); len(nameless) == 1 && lifecycle.PodReady(nameless[0].Pod) {
			nameless[0].driver = only(podless)
		}
	}
}

// nameByImage gives a pod the name of the others in its namespace that run the same driver image.
func (c *Cluster) nameByImage() {
	type image struct{ namespace, repository string }
	names := map[image][]string{}
	for _, p := range c.driverPods {
		for _, w := range p.wirings {
			key := image{p.Namespace, w.Driver.Repository()}
			names[key] = distinct(append(names[key], p.driver))
		}
	}
	for _, p := range c.driverPods {
		// A pod that is told another name is another instance of the same program.
		if p.driver == "" && len(p.wirings) == 1 && p.wirings[0].DeclaredName() == "" {
			p.driver = only(names[image{p.Namespace, p.wirings[0].Driver.Repository()}])
		}
	}
}

// distinct sorts, and drops repeats and the empty string.
func distinct[S ~string](names []S) []S {
	return slices.Compact(slices.Sorted(slices.Values(sift.Only(names, func(name S) bool { return name != "" }))))
}

func only(names []string) string {
	if names = distinct(names); len(names) == 1 {
		return names[0]
	}
	return ""
}
