package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
)

const (
	// BrowserContainer is the one container of a browse's pod.
	BrowserContainer = "browse"
	// NoImageToBrowse is the refusal of a browse that names no image, in a cluster that has none.
	NoImageToBrowse = "the tools image is not installed; name any image that has sh and sleep with --image, or have it installed: " + HowToAdd
	// nobody is the tools image's user.
	nobody = 65532
)

// Browser describes the pod of a browse.
type Browser struct {
	Namespace, Name, Image string
	// Member is the member's pod, or the one that it would have.
	Member  *corev1.Pod
	Request browsing.Request
	Mounts  []browsing.Mount
}

// Create runs the pod as the member's user. A member with no user of its own may have files of any owner, so its browse
// runs as root, if the namespace admits that. stranger is true if the pod runs as neither, and so may not read every file.
func (b Browser) Create(ctx context.Context, c client.Writer) (pod *corev1.Pod, stranger bool, err error) {
	if !HasUser(b.Member) {
		pod, err = createWithinQuota(ctx, c, b.build(true))
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
			return pod, false, err
		}
	}
	pod, err = createWithinQuota(ctx, c, b.build(false))
	return pod, !HasUser(b.Member), err
}

// build has none of the member's labels, so that no Service, workload or disruption budget selects the pod.
func (b Browser) build(asRoot bool) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name, Labels: map[string]string{v1alpha1.BrowseLabel: b.Name}},
		Spec:       plainSpec(b.Member, corev1.Container{Name: BrowserContainer, Image: b.Image, Command: []string{"sleep", "2147483647"}}),
	}
	maps.Copy(pod.Labels, optOutLabels)
	pod.Annotations = maps.Clone(optOutAnnotations)
	b.Request.Write(pod)
	spec := &pod.Spec
	spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: v1alpha1.BrowseGate}}
	// sleep ignores SIGTERM as process 1. With no grace at all, the pod's object would go before its mounts.
	spec.TerminationGracePeriodSeconds = new(int64(1))
	// A kept volume may be on a node that has been drained.
	spec.Tolerations = append(slices.Clone(b.Member.Spec.Tolerations),
		corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	b.identify(spec, asRoot)
	b.mount(spec)
	return pod
}

func (b Browser) identify(spec *corev1.PodSpec, asRoot bool) {
	// As a reader of sources, the pod gets the member's fsGroup as a group of its own, and so changes no file's owner.
	Pod{Member: b.Member, AsMember: true, Sources: []Mount{{}}}.identify(spec)
	own := spec.SecurityContext
	own.RunAsUser = cmp.Or(own.RunAsUser, new(int64(nobody)))
	if asRoot {
		own.RunAsNonRoot, own.RunAsUser = nil, new(int64(0))
		spec.Containers[0].SecurityContext.Capabilities.Add = []corev1.Capability{"DAC_OVERRIDE"}
	}
}

// mount makes a kept volume read-only at the claim too, so that kubelet relabels no file, and a block device, which has no
// other switch. A temporary file system is read-only only in the container: SELinux may need it relabelled to be read.
func (b Browser) mount(spec *corev1.PodSpec) {
	container := &spec.Containers[0]
	name := func(volume int) string { return fmt.Sprint("volume-", volume) }
	for i, v := range b.Request.Volumes {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name(i), VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{
				ClaimName: b.Request.Mounted(b.Name, i).Name(), ReadOnly: v.PV != "" || v.Block,
			},
		}})
	}
	for _, m := range b.Mounts {
		if b.Request.Volumes[m.Volume].Block {
			container.VolumeDevices = append(container.VolumeDevices, corev1.VolumeDevice{Name: name(m.Volume), DevicePath: m.Path})
			continue
		}
		container.VolumeMounts = append(container.VolumeMounts,
			corev1.VolumeMount{Name: name(m.Volume), MountPath: m.Path, SubPath: m.SubPath, ReadOnly: true})
	}
	if !slices.ContainsFunc(b.Mounts, func(m browsing.Mount) bool { return m.Path == "/tmp" }) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "tmp", MountPath: "/tmp"})
	}
}
