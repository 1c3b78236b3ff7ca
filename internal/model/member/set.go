package member

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Set has the facts about a StatefulSet from which its members' names, claims and pods follow.
// Its maps, slices and pod template are shared with the object that it was read from, and must not be changed.
//
// Any other workload is a set with at most one member, whose templates have the names of its claims.
type Set struct {
	// Kind is empty for a StatefulSet.
	Kind            v1alpha1.WorkloadKind
	Namespace, Name string
	UID             types.UID
	Annotations     map[string]string
	Deleting        bool
	// First is the lowest ordinal.
	First, Replicas int32
	// Ordered is true if a member gets its pod only once all lower members are Ready.
	Ordered bool

	ClaimTemplates []corev1.PersistentVolumeClaim
	// ClaimLabels are on every claim that the set creates.
	ClaimLabels map[string]string

	PodTemplate *corev1.PodTemplateSpec
	// A new pod gets UpdateRevision, but the first Partition members stay at CurrentRevision.
	CurrentRevision, UpdateRevision string
	Partition                       int32
}

// SetOf reads the facts, with Kubernetes' defaults.
func SetOf(set *appsv1.StatefulSet) Set {
	rolling := ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	return Set{
		Namespace: set.Namespace, Name: set.Name, UID: set.UID, Annotations: set.Annotations,
		Deleting: set.DeletionTimestamp != nil,
		First:    ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start,
		Replicas: ptr.Deref(set.Spec.Replicas, 1),
		Ordered:  set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,

		ClaimTemplates: set.Spec.VolumeClaimTemplates,
		ClaimLabels:    ptr.Deref(set.Spec.Selector, metav1.LabelSelector{}).MatchLabels,

		PodTemplate: &set.Spec.Template, Partition: ptr.Deref(rolling.Partition, 0),
		CurrentRevision: set.Status.CurrentRevision, UpdateRevision: set.Status.UpdateRevision,
	}
}

// Workload is nil for a StatefulSet.
func (s Set) Workload() *v1alpha1.Workload {
	if s.Kind == "" {
		return nil
	}
	return &v1alpha1.Workload{Kind: s.Kind, Name: s.Name}
}

// SharesClaims is true if any number of pods, of any names, may use the one member's claims.
func (s Set) SharesClaims() bool {
	return s.Kind == v1alpha1.DeploymentWorkload || s.Kind == v1alpha1.ClaimWorkload
}

// Reuses tells whether the set asks for its claims' kept volumes, whatever is wrong with its other annotations.
func (s Set) Reuses() bool {
	return strings.TrimSpace(s.Annotations[v1alpha1.ReuseAnnotation]) == "true"
}

// Title names the set in a sentence.
func (s Set) Title() string {
	if workload := s.Workload(); workload != nil {
		return workload.Member()
	}
	return "set " + s.Name
}

// Is tells whether s and other have one kind and name.
func (s Set) Is(other Set) bool {
	return s.Kind == other.Kind && s.Name == other.Name && s.Namespace == other.Namespace
}

// Present returns the members that the set has now, lowest first.
func (s Set) Present() []Member {
	var members []Member
	for i := range s.Replicas {
		members = append(members, Member{Set: s, Ordinal: s.First + i})
	}
	return members
}

// HasTemplate tells whether a claim template has this name. Such a template replaces the pod's volume of the same name.
func (s Set) HasTemplate(name string) bool {
	return slices.ContainsFunc(s.ClaimTemplates, func(template corev1.PersistentVolumeClaim) bool { return template.Name == name })
}

// MountedByName lists the claims that the pod template names itself, as a chart's existingClaim does.
func (s Set) MountedByName() []string {
	var names []string
	for _, volume := range s.PodTemplate.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && !s.HasTemplate(volume.Name) && !slices.Contains(names, source.ClaimName) {
			names = append(names, source.ClaimName)
		}
	}
	return names
}
