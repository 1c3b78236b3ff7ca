package selftest

import (
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// user is the tools image's.
const user = 65532

// copyOf keeps the annotations, since some provisioners read them, but none that would make the copy a default or keep its volumes.
func copyOf(model *storagev1.StorageClass, tried, name string) *storagev1.StorageClass {
	class := model.DeepCopy()
	maps.DeleteFunc(class.Annotations, func(key, _ string) bool {
		return strings.HasSuffix(key, "/is-default-class") || key == v1alpha1.KeepForAnnotation || key == corev1.LastAppliedConfigAnnotation
	})
	class.ObjectMeta = metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.SelftestLabel: name},
		Annotations: class.Annotations}
	metav1.SetMetaDataAnnotation(&class.ObjectMeta, v1alpha1.SelftestOfAnnotation, tried)
	class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain)
	return class
}

func bindsAtOnce(class *storagev1.StorageClass) bool {
	return ptr.Deref(class.VolumeBindingMode, "") != storagev1.VolumeBindingWaitForFirstConsumer
}

func newNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{v1alpha1.SelftestLabel: name, "pod-security.kubernetes.io/enforce": "restricted"},
	}}
}

// newClaim is for a pod that runs on one of nodes. Under late binding the scheduler chooses among them.
func (r *run) newClaim(name string, nodes []*corev1.Node) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.name, Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new(r.name),
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: r.options.Size}},
		},
	}
	if bindsAtOnce(r.copy) {
		claim.Annotations = map[string]string{volume.AnnSelectedNode: nodes[0].Name}
	}
	return claim
}

// newContainer runs a script. What the script prints is its termination message, so reading that needs no connection to the node.
func (r *run) newContainer(name, script string) corev1.Container {
	uid := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}
	return corev1.Container{
		Name: name, Image: r.image,
		Command: []string{"sh", "-ec", "exec >" + corev1.TerminationMessagePathDefault + " 2>&1\n" + script},
		Env:     []corev1.EnvVar{{Name: "RUN", Value: r.name}, {Name: "POD", ValueFrom: uid}},
		// A quota may ask for both requests and limits.
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			Limits: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"),
				corev1.ResourceMemory: resource.MustParse("64Mi")},
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func newPodSpec(nodes []*corev1.Node, container corev1.Container) corev1.PodSpec {
	// Node affinity, since nodeName would bypass late binding. A term can name only one node.
	among := &corev1.NodeSelector{}
	for _, node := range nodes {
		among.NodeSelectorTerms = append(among.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}},
		}})
	}
	affinity := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: among}
	return corev1.PodSpec{
		Containers:                   []corev1.Container{container},
		Affinity:                     &corev1.Affinity{NodeAffinity: affinity},
		AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false), DNSPolicy: corev1.DNSDefault,
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(user)), RunAsGroup: new(int64(user)), FSGroup: new(int64(user)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}

// newPod runs a script once on one of nodes, with the claims at /0, /1 and so on.
func (r *run) newPod(name, script string, nodes []*corev1.Node, claims ...*corev1.PersistentVolumeClaim) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: r.name, Name: name},
		Spec: newPodSpec(nodes, r.newContainer("test", script))}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	for i, claim := range claims {
		mount := corev1.VolumeMount{Name: fmt.Sprint("volume-", i), MountPath: fmt.Sprint("/", i)}
		pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, mount)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
	}
	return pod
}

// readOnly keeps a pod from changing its volumes. With an fsGroup, kubelet would change the group of every file.
// The volumes themselves stay writable, since a driver cannot format a disk that is not.
func readOnly(pod *corev1.Pod) *corev1.Pod {
	pod.Spec.SecurityContext.FSGroup = nil
	for i := range pod.Spec.Containers[0].VolumeMounts {
		pod.Spec.Containers[0].VolumeMounts[i].ReadOnly = true
	}
	return pod
}

// The member keeps a journal on its volume. Each of its pods first reports the journal, and notes its own start and stop in it.
const (
	startScript = `if [ -e /0/journal ]; then cat /0/journal; fi
echo "start-$POD" >>/0/journal
sync /0/journal /0`
	holdScript = `trap 'echo "stop-$POD" >>/0/journal; exit' TERM
sleep 2147483647 & wait`
)

func (r *run) memberName() string  { return r.name + "-0" }
func (r *run) memberClaim() string { return "data-" + r.memberName() }

// newSet has one member. It starts in a zone where a second node can try to mount its volume.
func (r *run) newSet() *appsv1.StatefulSet {
	labels := map[string]string{"app.kubernetes.io/name": "ordinal-selftest"}
	start, hold := r.newContainer("start", startScript), r.newContainer("hold", holdScript)
	start.VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/0"}}
	hold.VolumeMounts = start.VolumeMounts
	spec := newPodSpec(r.nodes.all, hold)
	spec.InitContainers = []corev1.Container{start}
	template := r.newClaim("data", r.nodes.all)
	template.Namespace, template.Annotations = "", map[string]string{volume.AnnSelectedNode: r.nodes.withNeighbour(r.first.node)}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.name, Name: r.name},
		Spec: appsv1.StatefulSetSpec{
			Selector:             &metav1.LabelSelector{MatchLabels: labels},
			Template:             corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{*template},
		},
	}
}
