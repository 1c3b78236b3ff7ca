// Package wiring works out, from a pod's spec alone, which container is a CSI driver, where its
// socket is, and how to put a proxy in front of it. It knows Kubernetes' sidecars, and no driver.
package wiring

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Pod is the part of a pod's spec that says how it is wired. The rest is not read, so it may hold
// anything, placeholders included.
type Pod struct {
	Containers         []Container               `json:"containers"`
	InitContainers     []Container               `json:"initContainers"`
	Volumes            []corev1.Volume           `json:"volumes"`
	SecurityContext    corev1.PodSecurityContext `json:"securityContext"`
	ServiceAccountName string                    `json:"serviceAccountName"`
	ServiceAccount     string                    `json:"serviceAccount"`
	NodeSelector       map[string]string         `json:"nodeSelector"`
	Affinity           corev1.Affinity           `json:"affinity"`
	OS                 corev1.PodOS              `json:"os"`
	HostNetwork        bool                      `json:"hostNetwork"`
}

// A Container is the same part of a container.
type Container struct {
	Name            string                        `json:"name"`
	Image           string                        `json:"image"`
	Command         []string                      `json:"command"`
	Args            []string                      `json:"args"`
	Env             []corev1.EnvVar               `json:"env"`
	VolumeMounts    []corev1.VolumeMount          `json:"volumeMounts"`
	SecurityContext corev1.SecurityContext        `json:"securityContext"`
	RestartPolicy   corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

// running returns the containers that run for as long as the pod does.
func (p *Pod) running() []Container {
	all := slices.Clone(p.Containers)
	for _, c := range p.InitContainers {
		if c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			all = append(all, c)
		}
	}
	return all
}

// Windows reports whether the pod runs only on Windows.
func (p *Pod) Windows() bool {
	labels := []string{corev1.LabelOSStable, "beta.kubernetes.io/os"}
	hostProcess := func(o *corev1.WindowsSecurityContextOptions) bool { return o != nil && isTrue(o.HostProcess) }
	if p.OS.Name == corev1.Windows || hostProcess(p.SecurityContext.WindowsOptions) ||
		slices.ContainsFunc(labels, func(label string) bool { return p.NodeSelector[label] == "windows" }) ||
		slices.ContainsFunc(p.Containers, func(c Container) bool { return hostProcess(c.SecurityContext.WindowsOptions) }) {
		return true
	}
	affinity := p.Affinity.NodeAffinity
	if affinity == nil || affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	terms := affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	for _, term := range terms {
		if !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return slices.Contains(labels, r.Key) && r.Operator == corev1.NodeSelectorOpIn && slices.Equal(r.Values, []string{"windows"})
		}) {
			return false
		}
	}
	return len(terms) > 0
}

func isTrue(b *bool) bool { return b != nil && *b }

func propagates(m corev1.VolumeMount) bool {
	return m.MountPropagation != nil && *m.MountPropagation != corev1.MountPropagationNone
}

// mountsVolumes reports whether the container can mount for other pods, as only a node's driver does.
func (c Container) mountsVolumes() bool {
	return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool {
		return m.MountPropagation != nil && *m.MountPropagation == corev1.MountPropagationBidirectional
	})
}
