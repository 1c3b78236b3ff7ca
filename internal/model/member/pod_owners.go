package member

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

var (
	// nameReusers cannot replace a pod that still exists, since its successor has the same name.
	nameReusers = []schema.GroupKind{{Group: "apps.kruise.io", Kind: "StatefulSet"}, {Group: "core.strimzi.io", Kind: "StrimziPodSet"}}
	// replacers create a deleted pod again, and leave alone the claims that it mounts by name.
	replacers = []schema.GroupKind{
		{Group: "apps", Kind: "ReplicaSet"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
		{Kind: "ReplicationController"},
	}
	job           = schema.GroupKind{Group: "batch", Kind: "Job"}
	cloudNativePG = schema.GroupKind{Group: "postgresql.cnpg.io", Kind: "Cluster"}
)

// controllerOf is zero for an object that has no controller.
func controllerOf(object metav1.Object) (kind schema.GroupKind, name string) {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return schema.GroupKind{}, ""
	}
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), owner.Name
}

// NameIsReused tells whether pod's owner is known to give its successor the same name, other than a StatefulSet.
func NameIsReused(pod *corev1.Pod) bool {
	kind, _ := controllerOf(pod)
	return slices.Contains(nameReusers, kind)
}

// CheckReplaced refuses a pod that a swap of claim must not delete, since nothing is known to create it again as it was.
func CheckReplaced(pod *corev1.Pod, claim string) error {
	switch kind, owner := controllerOf(pod); {
	case slices.Contains(replacers, kind), slices.Contains(nameReusers, kind):
		return nil
	case owner == "":
		return fmt.Errorf("pod %s uses claim %s and has no controller, so nothing would start it again; "+
			"save its manifest and delete it, name pvc/%[2]s, and then create the pod again", pod.Name, claim)
	case kind == job:
		return fmt.Errorf("pod %s of Job %s uses claim %s, and stopping it would count as a failure; "+
			"wait until the Job has ended, or suspend it, and then name pvc/%[3]s", pod.Name, owner, claim)
	case kind == cloudNativePG:
		return leftToCloudNativePG(claim, owner)
	default:
		return fmt.Errorf("pod %s uses claim %s, and its owner, %s %s, is not known to start it again; "+
			"stop the pod through that owner, and then name pvc/%[2]s", pod.Name, claim, kind.Kind, owner)
	}
}

// CheckSwappable refuses a claim whose owner would not go on with a claim that was created again.
func CheckSwappable(claim *corev1.PersistentVolumeClaim) error {
	switch kind, owner := controllerOf(claim); {
	case kind == cloudNativePG:
		return leftToCloudNativePG(claim.Name, owner)
	case kind == schema.GroupKind{Kind: "Pod"} && strings.HasPrefix(claim.Name, owner+"-"):
		return fmt.Errorf("claim %s is an ephemeral volume of pod %s, and goes with that pod; delete the pod to get a new one", claim.Name, owner)
	case strings.HasPrefix(claim.Name, v1alpha1.PopulatingPrefix):
		return fmt.Errorf("claim %s has the name of a scratch claim, whose volume the populator hands on or deletes", claim.Name)
	}
	return nil
}

func leftToCloudNativePG(claim, cluster string) error {
	return fmt.Errorf("claim %s belongs to the CloudNativePG cluster %s, whose operator replaces an instance that loses its claim; "+
		"change the Cluster's storage or affinity, and let the operator build a new replica with kubectl cnpg destroy", claim, cluster)
}

// DeploymentOf names the Deployment that made pod, through its ReplicaSet. It is empty if none did.
func DeploymentOf(pod *corev1.Pod) string {
	owner, hash := metav1.GetControllerOf(pod), pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if owner == nil || owner.Kind != "ReplicaSet" || !strings.HasSuffix(owner.Name, "-"+hash) {
		return ""
	}
	return strings.TrimSuffix(owner.Name, "-"+hash)
}
