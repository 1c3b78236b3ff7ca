package hook

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

const defaultContainer = "kubectl.kubernetes.io/default-container"

// A Writer is a pod that can write to a claim, and so must hold the hook.
type Writer struct {
	Pod *corev1.Pod
	// Container is the one in which the hook runs.
	Container string
}

// Writers returns the pods that can write to any of claims. It fails if the hook cannot run in one of them.
func (h Hook) Writers(pods []*corev1.Pod, claims []string) ([]Writer, error) {
	var writers []Writer
	for _, pod := range sift.Only(pods, func(pod *corev1.Pod) bool { return canWrite(pod, claims) }) {
		container, err := h.containerIn(pod, claims)
		if err != nil {
			return nil, err
		}
		if names := sift.Map(containers(pod), containerName); !slices.Contains(names, container) {
			return nil, fmt.Errorf("pod %s has no container %q for the hook; %s", pod.Name, container, text.Choices("containers", names))
		}
		if statusOf(pod, container).State.Running == nil {
			return nil, fmt.Errorf("the hook cannot run in pod %s, whose container %s is not running and may start at any time; "+
				"wait for it, or add --no-hook", pod.Name, container)
		}
		writers = append(writers, Writer{pod, container})
	}
	return writers, nil
}

// containerIn does not guess among several containers: a hook in a sidecar could succeed, and hold nothing.
func (h Hook) containerIn(pod *corev1.Pod, claims []string) (string, error) {
	writing := writingContainers(pod, claims)
	isRegular := func(name string) bool { return slices.Contains(sift.Map(pod.Spec.Containers, containerName), name) }
	if regular := sift.Only(writing, isRegular); len(regular) > 0 {
		writing = regular
	}
	switch preferred := pod.Annotations[defaultContainer]; {
	case h.Container != "":
		return h.Container, nil
	case len(writing) == 1:
		return writing[0], nil
	case slices.Contains(writing, preferred):
		return preferred, nil
	}
	return "", fmt.Errorf("several containers of pod %s can write to its claims; name the application's with --hook-container; %s",
		pod.Name, text.Choices("containers", writing))
}

// CheckUnchanged fails if anything may have written to claims that the hooks in writers did not hold. pods are read later than writers.
func CheckUnchanged(writers []Writer, pods []*corev1.Pod, claims []string) error {
	for _, w := range writers {
		now := sift.Named(pods, w.Pod.Name)
		if now == nil || now.UID != w.Pod.UID {
			return fmt.Errorf("pod %s was deleted meanwhile", w.Pod.Name)
		}
		for _, container := range append(writingContainers(now, claims), w.Container) {
			before, after := statusOf(w.Pod, container), statusOf(now, container)
			if before.RestartCount != after.RestartCount || before.ContainerID != after.ContainerID {
				return fmt.Errorf("container %s of pod %s was started meanwhile", container, now.Name)
			}
		}
	}
	for _, pod := range pods {
		if canWrite(pod, claims) && !slices.ContainsFunc(writers, func(w Writer) bool { return w.Pod.UID == pod.UID }) {
			return fmt.Errorf("pod %s was started meanwhile, and held no hook", pod.Name)
		}
	}
	return nil
}

// canWrite is true from the time that a pod has a node, since kubelet reports a start only after the fact.
func canWrite(pod *corev1.Pod, claims []string) bool {
	return member.Mounts(&pod.Spec, claims...) && pod.Spec.NodeName != "" && !lifecycle.PodEnded(pod) &&
		len(writingContainers(pod, claims)) > 0
}

func writingContainers(pod *corev1.Pod, claims []string) []string {
	writable := func(name string) bool {
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			source := v.PersistentVolumeClaim
			return v.Name == name && source != nil && !source.ReadOnly && slices.Contains(claims, source.ClaimName)
		})
	}
	return sift.Map(sift.Only(containers(pod), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return !m.ReadOnly && writable(m.Name) }) ||
			slices.ContainsFunc(c.VolumeDevices, func(d corev1.VolumeDevice) bool { return writable(d.Name) })
	}), containerName)
}

func containers(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
}

func containerName(c corev1.Container) string { return c.Name }

// statusOf is the zero value for a container of which kubelet has not reported.
func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}
