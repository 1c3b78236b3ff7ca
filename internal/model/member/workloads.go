package member

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// Workloads are the objects that may use claims. They may be of several namespaces.
type Workloads struct {
	Sets        []*appsv1.StatefulSet
	Deployments []*appsv1.Deployment
	Pods        []*corev1.Pod
}

// Of returns the member through which claim is swapped. [Member.Slots] has all of that member's claims.
// For a claim that cannot be swapped now, the error gives the reason and the way round.
//
// A claim of a set's template belongs to that set's member. One that a Deployment has to itself belongs to the Deployment,
// if the Deployment's other claims do too. A claim that is shared, or that nothing uses, stands for itself.
func (w Workloads) Of(claim *corev1.PersistentVolumeClaim) (Member, error) {
	m, err := w.OfClaimAlone(claim)
	if err != nil || m.Set.Kind != v1alpha1.ClaimWorkload {
		return m, err
	}
	for _, deployment := range w.DeploymentsMounting(claim.Namespace, claim.Name) {
		if whole := OfDeployment(deployment); w.CheckExclusive(whole) == nil {
			return whole, nil
		}
	}
	return m, nil
}

// OfClaimAlone is [Workloads.Of] that leaves a Deployment's other claims out.
func (w Workloads) OfClaimAlone(claim *corev1.PersistentVolumeClaim) (Member, error) {
	switch slots := Match(claim, w.Sets); len(slots) {
	case 0:
	case 1:
		return slots[0].Member, nil
	default:
		return Member{}, fmt.Errorf("claim %s may be that of member %s or of %s; give it the labels that only its own set selects",
			claim.Name, slots[0].Name(), slots[1].Name())
	}
	if err := CheckSwappable(claim); err != nil {
		return Member{}, err
	}
	pods := w.PodsMounting(claim.Namespace, claim.Name)
	if len(pods) == 1 && NameIsReused(pods[0]) {
		return OfPod(pods[0]), nil
	}
	for _, pod := range pods {
		if err := CheckReplaced(pod, claim.Name); err != nil {
			return Member{}, err
		}
	}
	return w.Claim(claim.Namespace, claim.Name), nil
}

// Claim is the member that a claim is by itself. It is present if a pod uses the claim, or is about to.
func (w Workloads) Claim(namespace, name string) Member {
	set := Set{Kind: v1alpha1.ClaimWorkload, Namespace: namespace, Name: name, PodTemplate: &corev1.PodTemplateSpec{}}
	for _, user := range w.Mounting(namespace, name) {
		if set.Replicas == 0 && !user.Deleting {
			set.PodTemplate, set.Replicas = user.PodTemplate, min(user.Replicas, 1)
		}
	}
	if len(w.PodsMounting(namespace, name)) > 0 {
		set.Replicas = 1
	}
	return sole(set, name)
}

// OfDeployment is the member that a Deployment is.
func OfDeployment(d *appsv1.Deployment) Member {
	return sole(Set{
		Kind: v1alpha1.DeploymentWorkload, Namespace: d.Namespace, Name: d.Name, UID: d.UID, Annotations: d.Annotations,
		Deleting: d.DeletionTimestamp != nil, Replicas: min(ptr.Deref(d.Spec.Replicas, 1), 1), PodTemplate: &d.Spec.Template,
	}, ClaimsNamedIn(&d.Spec.Template.Spec)...)
}

// OfPod is the member that a pod is, if its owner reuses its name.
func OfPod(pod *corev1.Pod) Member {
	template := &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
	template.Spec.NodeName = ""
	set := Set{Kind: v1alpha1.PodWorkload, Namespace: pod.Namespace, Name: pod.Name, Replicas: 1, PodTemplate: template}
	return sole(set, ClaimsNamedIn(&pod.Spec)...)
}

// sole is the one member of a workload that mounts claims by name. Each claim counts as a template of its own name.
func sole(set Set, claims ...string) Member {
	for _, name := range claims {
		set.ClaimTemplates = append(set.ClaimTemplates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return Member{Set: set}
}

// CheckExclusive refuses a Deployment that shares one of its claims with another workload.
func (w Workloads) CheckExclusive(m Member) error {
	namespace := m.Set.Namespace
	for _, slot := range m.Slots() {
		claim := slot.Claim()
		var others []string
		for _, d := range w.DeploymentsMounting(namespace, claim) {
			if d.Name != m.Set.Name {
				others = append(others, "Deployment "+d.Name)
			}
		}
		for _, set := range w.SetsMounting(namespace, claim) {
			others = append(others, "StatefulSet "+set.Name)
		}
		for _, pod := range w.PodsMounting(namespace, claim) {
			if DeploymentOf(pod) == m.Set.Name {
				continue
			}
			if err := CheckReplaced(pod, claim); err != nil {
				return err
			}
			others = append(others, "pod "+pod.Name)
		}
		if len(others) > 0 {
			return fmt.Errorf("%s also uses claim %s; to stop all that use the claim, name it: pvc/%[2]s", others[0], claim)
		}
	}
	return nil
}

// Mounting returns the Deployments and StatefulSets that mount a claim by name.
func (w Workloads) Mounting(namespace, claim string) []Set {
	deployments := sift.Map(w.DeploymentsMounting(namespace, claim), func(d *appsv1.Deployment) Set { return OfDeployment(d).Set })
	return append(deployments, sift.Map(w.SetsMounting(namespace, claim), SetOf)...)
}

// DeploymentsMounting returns the Deployments whose pod template names a claim.
func (w Workloads) DeploymentsMounting(namespace, claim string) []*appsv1.Deployment {
	return sift.Only(w.Deployments, func(d *appsv1.Deployment) bool {
		return d.Namespace == namespace && Mounts(&d.Spec.Template.Spec, claim)
	})
}

// SetsMounting returns the StatefulSets that mount a claim by name.
func (w Workloads) SetsMounting(namespace, claim string) []*appsv1.StatefulSet {
	return sift.Only(w.Sets, func(set *appsv1.StatefulSet) bool {
		return set.Namespace == namespace && slices.Contains(SetOf(set).MountedByName(), claim)
	})
}

// PodsMounting returns the pods that name any of claims and have not ended, other than those that a swap has created.
func (w Workloads) PodsMounting(namespace string, claims ...string) []*corev1.Pod {
	return sift.Only(w.Pods, func(pod *corev1.Pod) bool {
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		return pod.Namespace == namespace && !ended && pod.Labels[v1alpha1.MoverLabel] == "" && Mounts(&pod.Spec, claims...)
	})
}

// ClaimsNamedIn lists the claims that a pod mounts by name. An ephemeral volume's is not among them.
func ClaimsNamedIn(spec *corev1.PodSpec) []string {
	var names []string
	for _, volume := range spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && !slices.Contains(names, source.ClaimName) {
			names = append(names, source.ClaimName)
		}
	}
	return names
}

// Mounts tells whether a pod names any of claims.
func Mounts(spec *corev1.PodSpec, claims ...string) bool {
	return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && slices.Contains(claims, v.PersistentVolumeClaim.ClaimName)
	})
}
