package tools

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// Pod describes one of a swap's pods.
type Pod struct {
	Name string
	// Member is the pod of the member that it works for.
	Member *corev1.Pod
	// Node is where it runs. With no Node, it asks for a node in Zone that the member could run on.
	Node, Zone string
	// Sources are mounted read-only.
	Sources, Targets []Mount
	// Idle makes it do nothing but run.
	Idle bool
	// AsMember makes it run as the member's user, and not as root.
	AsMember bool
}

// Mount is a volume of a pod.
type Mount struct {
	// Volume is the name under which the movers pair a source with its target. Claim is the one that is mounted.
	Volume, Claim string
	Block         bool
}

// Mounts has a member's claims, and the scratch claims of their new volumes.
func Mounts(swap *v1alpha1.VolumeSwap, member string) (old, scratch []Mount) {
	for _, planned := range swap.Status.Claims {
		if planned.Member != member {
			continue
		}
		old = append(old, Mount{Volume: planned.Name, Claim: pvc.Readable(planned), Block: pvc.IsBlock(planned)})
		if planned.Scratch != nil {
			scratch = append(scratch, Mount{Volume: planned.Name, Claim: planned.Scratch.Name, Block: pvc.IsBlock(planned)})
		}
	}
	return old, scratch
}

// PodName is for the pod that has role in the work for a member.
func PodName(swap *v1alpha1.VolumeSwap, member *v1alpha1.SwapMember, role string) string {
	return fmt.Sprintf("%s%.8s-%d-%s", namePrefix, swap.UID, member.Ordinal, role)
}

// ownMeta has the swap as the owner, so that Kubernetes tidies up after a swap that is removed by force.
func ownMeta(swap *v1alpha1.VolumeSwap, name string) metav1.ObjectMeta {
	owner := metav1.NewControllerRef(swap, v1alpha1.GroupVersion.WithKind("VolumeSwap"))
	owner.BlockOwnerDeletion = nil // setting it needs a right on the owner
	return metav1.ObjectMeta{
		Namespace: swap.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*owner},
		Labels: map[string]string{v1alpha1.MoverLabel: string(swap.UID), "app.kubernetes.io/name": moverapi.Program},
	}
}

// A mesh's sidecar would get in the way of the movers' own TLS, and an autoscaler must not take their nodes away.
var (
	optOutLabels      = map[string]string{"sidecar.istio.io/inject": "false", "istio.io/dataplane-mode": "none", "kuma.io/sidecar-injection": "disabled"}
	optOutAnnotations = map[string]string{
		"linkerd.io/inject": "disabled", "consul.hashicorp.com/connect-inject": "false",
		"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true",
	}
)

// plainSpec runs one container once, with no token, and with the member's pull secrets.
func plainSpec(member *corev1.Pod, container corev1.Container) corev1.PodSpec {
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	// Small, so that it fits on a full node beside the member.
	container.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
	return corev1.PodSpec{
		RestartPolicy:                corev1.RestartPolicyNever,
		AutomountServiceAccountToken: new(false),
		DNSPolicy:                    corev1.DNSDefault,
		EnableServiceLinks:           new(false),
		ImagePullSecrets:             member.Spec.ImagePullSecrets,
		Containers:                   []corev1.Container{container},
	}
}

// build has none of the member's labels, so that no Service or disruption budget selects the pod.
func (p Pod) build(swap *v1alpha1.VolumeSwap, image string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: ownMeta(swap, p.Name),
		Spec:       plainSpec(p.Member, corev1.Container{Name: "mover", Image: image, Command: []string{moverapi.Program}}),
	}
	maps.Copy(pod.Labels, optOutLabels)
	pod.Annotations = maps.Clone(optOutAnnotations)
	p.place(&pod.Spec)
	p.identify(&pod.Spec)
	p.mount(&pod.Spec, "source", p.Sources, true)
	p.mount(&pod.Spec, "target", p.Targets, false)
	container := &pod.Spec.Containers[0]
	if p.Idle {
		container.Args = []string{"--idle"}
		return pod
	}
	container.Args = append(container.Args, "--key=/key/"+keyEntry)
	container.Ports = []corev1.ContainerPort{{Name: "mover", ContainerPort: moverapi.Port}}
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "key", MountPath: "/key"}, corev1.VolumeMount{Name: "tmp", MountPath: "/tmp"})
	pod.Spec.Volumes = append(pod.Spec.Volumes,
		corev1.Volume{Name: "key", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secretName(swap)}}},
		corev1.Volume{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	return pod
}

func (p Pod) mount(spec *corev1.PodSpec, side string, mounts []Mount, readOnly bool) {
	container := &spec.Containers[0]
	for i, m := range mounts {
		name, path := fmt.Sprintf("%s-%d", side, i), fmt.Sprintf("/%s/%d", side, i)
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.Claim, ReadOnly: readOnly},
		}})
		if m.Block {
			container.VolumeDevices = append(container.VolumeDevices, corev1.VolumeDevice{Name: name, DevicePath: path})
		} else {
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: readOnly})
		}
		container.Args = append(container.Args, fmt.Sprintf("--%s=%s=%s", side, m.Volume, path))
	}
}

// place uses node affinity, since nodeName would bypass the scheduler's checks of the volumes.
func (p Pod) place(spec *corev1.PodSpec) {
	member := p.Member.Spec.DeepCopy()
	spec.Tolerations = member.Tolerations
	if p.Node != "" {
		// A drained node has the cordon's taint, and often an autoscaler's too.
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{p.Node}},
			}}},
		}}}
		return
	}
	// An autoscaler chooses the kind of node by these.
	spec.NodeSelector = map[string]string{}
	maps.Copy(spec.NodeSelector, member.NodeSelector)
	spec.NodeSelector[corev1.LabelTopologyZone] = p.Zone
	if member.Affinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: member.Affinity.NodeAffinity}
	}
	requests := resourcehelper.PodRequests(p.Member, resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return !slices.Contains([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}, name)
	})
	spec.Containers[0].Resources.Requests = requests
}

// withLimits is for a namespace whose quota counts limits. The memory is enough for about a million files.
func withLimits(pod *corev1.Pod) *corev1.Pod {
	limited := pod.DeepCopy()
	limited.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("2Gi")}
	return limited
}
