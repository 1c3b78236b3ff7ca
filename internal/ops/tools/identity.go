package tools

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// fileCapabilities let root read any file, and give its copy any owner, mode and attribute. The baseline Pod Security level allows them all.
var fileCapabilities = []corev1.Capability{"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD", "SETFCAP"}

// identify sets who the pod runs as.
func (p Pod) identify(spec *corev1.PodSpec) {
	own := memberIdentity(p.Member)
	container := &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	// With another SELinux label, the runtime would relabel the member's files.
	pod := &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}, SELinuxOptions: own.SELinuxOptions}
	spec.SecurityContext, spec.Containers[0].SecurityContext = pod, container
	if !p.AsMember {
		pod.RunAsUser, pod.RunAsGroup, container.Capabilities.Add = new(int64(0)), new(int64(0)), fileCapabilities
		return
	}
	pod.RunAsNonRoot, pod.RunAsGroup, pod.SupplementalGroups = new(true), own.RunAsGroup, own.SupplementalGroups
	if ptr.Deref(own.RunAsUser, 0) != 0 {
		pod.RunAsUser = own.RunAsUser // otherwise the image's user has to do
	}
	switch {
	case own.FSGroup == nil || p.Idle:
	case len(p.Sources) > 0: // fsGroup would rewrite the permissions of the member's files
		pod.SupplementalGroups = append(pod.SupplementalGroups, *own.FSGroup)
	default:
		pod.FSGroup, pod.FSGroupChangePolicy = own.FSGroup, new(corev1.FSGroupChangeOnRootMismatch)
	}
}

// HasUser tells whether a pod is known to run as somebody other than root.
func HasUser(pod *corev1.Pod) bool { return ptr.Deref(memberIdentity(pod).RunAsUser, 0) != 0 }

// memberIdentity is that of the first container which mounts a claim. A user that only the image names shows in the pod's status.
func memberIdentity(pod *corev1.Pod) *corev1.PodSecurityContext {
	own := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{}).DeepCopy()
	notClaim := func(name string) bool {
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name && v.PersistentVolumeClaim == nil })
	}
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return len(c.VolumeDevices) > 0 || slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return !notClaim(m.Name) })
	})
	if i < 0 {
		return own
	}
	if container := pod.Spec.Containers[i].SecurityContext; container != nil {
		own.RunAsUser, own.RunAsGroup = cmp.Or(container.RunAsUser, own.RunAsUser), cmp.Or(container.RunAsGroup, own.RunAsGroup)
		own.SELinuxOptions = cmp.Or(container.SELinuxOptions, own.SELinuxOptions)
	}
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == pod.Spec.Containers[i].Name && status.User != nil && status.User.Linux != nil {
			own.RunAsUser, own.RunAsGroup = cmp.Or(own.RunAsUser, &status.User.Linux.UID), cmp.Or(own.RunAsGroup, &status.User.Linux.GID)
		}
	}
	return own
}
