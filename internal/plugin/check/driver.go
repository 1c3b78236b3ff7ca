package check

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// A driver is a cluster seen from one CSI driver.
type driver struct {
	*Cluster
	name       string
	pods       []*driverPod
	proxies    []*driverPod // the pods that are wrapped
	registered map[string]storagev1.CSINodeDriver

	wrappedNodes, bareNodes, windowsNodes []string
	wrappedControllers, bareControllers   []*driverPod
}

func (c *Cluster) driver(name string) *driver {
	d := &driver{Cluster: c, name: name, registered: placement.Registrations(c.CSINodes, name)}
	d.pods = sift.Only(c.driverPods, func(p *driverPod) bool { return p.driver == name })
	d.proxies = sift.Only(d.pods, (*driverPod).wrapped)
	wrapped, bare := map[string]bool{}, map[string]bool{}
	for _, p := range d.pods {
		nodes, controllers := bare, &d.bareControllers
		if p.wrapped() {
			nodes, controllers = wrapped, &d.wrappedControllers
		}
		if p.roles.Node {
			nodes[p.Spec.NodeName] = true
		}
		if p.roles.Controller {
			*controllers = append(*controllers, p)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(d.registered)) {
		switch {
		case wrapped[node] && !bare[node]:
			d.wrappedNodes = append(d.wrappedNodes, node)
		case c.nodes[node] != nil && c.nodes[node].Labels[corev1.LabelOSStable] == string(corev1.Windows):
			d.windowsNodes = append(d.windowsNodes, node)
		default:
			d.bareNodes = append(d.bareNodes, node)
		}
	}
	return d
}

// coverage says where the driver is wrapped. A driver that is wrapped nowhere is no problem.
func (d *driver) coverage(s *section) {
	if !d.Sees(cluster.Pods) {
		s.fact("Wrapped", "unknown")
		return
	}
	if len(d.proxies) == 0 {
		s.fact("Wrapped", "no")
		return
	}
	nodes := fmt.Sprintf("%d of %s", len(d.wrappedNodes), count(len(d.registered), "node"))
	if down := sift.Only(slices.Collect(maps.Keys(d.registered)), d.isDown); !d.Sees(cluster.CSINodes) {
		nodes = "nodes unknown"
	} else if len(down) > 0 {
		nodes += fmt.Sprintf(" (%d not Ready)", len(down))
	}
	controllers := "no controller pod found"
	if n := len(d.wrappedControllers) + len(d.bareControllers); n > 0 {
		controllers = fmt.Sprintf("%d of %s", len(d.wrappedControllers), count(n, "controller pod"))
	}
	s.fact("Wrapped", nodes+", "+controllers)
	const mend = " Inject the driver's manifests, apply them, and wait for the rollout."
	if len(d.bareNodes) > 0 {
		s.add(problem, "Not wrapped on "+plural(len(d.bareNodes), "node")+" "+some(d.bareNodes)+", where any volume can be mounted a second time."+mend)
	}
	if len(d.bareControllers) > 0 {
		s.add(problem, "Not wrapped in controller "+plural(len(d.bareControllers), "pod")+" "+some(d.bareControllers)+
			", where new volumes are made without regard to their set's annotations."+mend)
	}
	if len(d.windowsNodes) > 0 {
		s.add(warning, "Windows nodes cannot be wrapped, so nothing is guarded on "+some(d.windowsNodes)+".")
	}
	var images []string
	for _, p := range d.proxies {
		images = append(images, p.proxy.Image)
	}
	images = distinct(images)
	s.fact("Version", some(images))
	if len(images) > 1 {
		s.add(warning, "The proxies run different images, as they do during an upgrade.")
	}
	if pods := sift.Only(d.proxies, func(p *driverPod) bool { return p.Annotations[v1alpha1.DriverAnnotation] == "" }); len(pods) > 0 {
		s.add(warning, "The annotation "+v1alpha1.DriverAnnotation+" is missing on "+some(pods)+
			", so check went by how they are wired. To set it, inject again with --driver-name and this driver's name.")
	}
}

// health reports wrappers that are damaged or not running, a finding for each cause.
func (d *driver) health(s *section) {
	damaged, stopped := map[string][]*driverPod{}, map[string][]*driverPod{}
	for _, p := range sift.Only(d.pods, (*driverPod).marked) {
		if cause := p.damage(); cause != "" {
			damaged[cause] = append(damaged[cause], p)
		} else if cause := p.stopped(); cause != "" {
			stopped[cause] = append(stopped[cause], p)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(damaged)) {
		s.add(problem, "Part of the wrapper was removed from "+some(damaged[cause])+": "+cause+". "+injectAgain)
	}
	for _, cause := range slices.Sorted(maps.Keys(stopped)) {
		first := asWorkload(stopped[cause][0].Pod)
		s.add(problem, "The proxy is not running in "+some(stopped[cause])+": "+cause+". See the log of its container "+inject.ProxyContainer+", and:",
			first.command("describe"))
	}
}
