package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// A driverPod runs a CSI driver, wrapped or not.
type driverPod struct {
	*corev1.Pod
	wirings []*wiring.Wiring
	roles   wiring.Roles
	proxy   *wiring.Container
	driver  string // empty if nothing shows it
}

func (p *driverPod) String() string { return p.Namespace + "/" + p.Name }

func (c *Cluster) findDriverPods() {
	for _, pod := range c.Pods {
		wirings := wiring.Survey(wiringOf(&pod.Spec), inject.WrappedContainer(pod.Annotations))
		p := &driverPod{Pod: pod, wirings: wirings, proxy: proxyIn(&pod.Spec)}
		label := pod.Labels[v1alpha1.WrappedLabel]
		switch {
		case pod.DeletionTimestamp != nil:
			continue
		case label != "":
			p.roles = wiring.Roles{Node: label != v1alpha1.WrappedController, Controller: label != v1alpha1.WrappedNode}
		case len(p.wirings) == 0:
			continue
		default:
			if p.roles = p.wirings[0].Roles; p.roles == (wiring.Roles{}) {
				p.roles = p.wirings[0].LikelyRoles()
			}
		}
		c.driverPods = append(c.driverPods, p)
	}
	c.nameDriverPods()
}

func (p *driverPod) marked() bool { return asWorkload(p.Pod).marked() }

func (p *driverPod) wrapped() bool { return p.marked() && p.damage() == "" }

// damage says what is wrong with the wrapper of a marked pod. An upgrade can take out a part of one.
func (p *driverPod) damage() string {
	switch {
	case p.proxy == nil:
		return "the container " + inject.ProxyContainer + " is gone"
	case p.Labels[v1alpha1.WrappedLabel] == "":
		return "the label " + v1alpha1.WrappedLabel + " is gone"
	case len(p.wirings) > 0 && !slices.ContainsFunc(p.wirings, func(w *wiring.Wiring) bool { return !w.Bypasses(*p.proxy) }):
		return "the driver is back on its old socket, so calls go around the proxy"
	}
	return ""
}

// stopped says why the proxy is not running, or is empty if it is.
func (p *driverPod) stopped() string {
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		switch state := status.State; {
		case status.Name != inject.ProxyContainer:
		case state.Running != nil:
			return ""
		case state.Waiting != nil && state.Waiting.Reason != "":
			return state.Waiting.Reason
		case state.Terminated != nil:
			return "it has exited"
		}
	}
	return "it has not started"
}

// mode is the proxy's flag, or the proxy's own default.
func (p *driverPod) mode() policy.Mode {
	if policy.Mode(p.proxy.Flag("mode")) == policy.Observe {
		return policy.Observe
	}
	return policy.Enforce
}

func proxyIn(spec *corev1.PodSpec) *wiring.Container {
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		if i := slices.IndexFunc(list, func(c corev1.Container) bool { return c.Name == inject.ProxyContainer }); i >= 0 {
			return &containersOf(list)[i]
		}
	}
	return nil
}

func wiringOf(spec *corev1.PodSpec) *wiring.Pod {
	return &wiring.Pod{Containers: containersOf(spec.Containers), InitContainers: containersOf(spec.InitContainers), Volumes: spec.Volumes}
}

func containersOf(containers []corev1.Container) []wiring.Container {
	out := make([]wiring.Container, len(containers))
	for i, c := range containers {
		out[i] = wiring.Container{Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args, Env: c.Env, VolumeMounts: c.VolumeMounts}
		if c.RestartPolicy != nil {
			out[i].RestartPolicy = *c.RestartPolicy
		}
	}
	return out
}
