package check

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// rollouts predicts from each Deployment's spec that its next update will wait for ever on a single-node volume.
func (d *driver) rollouts(s *section) {
	var jammed []object
	for _, deployment := range d.Deployments {
		if keepsOldPod(deployment) && slices.ContainsFunc(cluster.ClaimsOf(&corev1.Pod{Spec: deployment.Spec.Template.Spec}), func(name string) bool {
			return d.refusesNewPod(deployment, d.claimByName[types.NamespacedName{Namespace: deployment.Namespace, Name: name}])
		}) {
			jammed = append(jammed, object{"deployment", deployment.Namespace, deployment.Name})
		}
	}
	if len(jammed) == 0 {
		return
	}
	weight := problem
	if len(d.proxies) == 0 {
		weight = warning
	}
	s.add(weight, "A rolling update of "+some(jammed)+" will jam: the old pod keeps a ReadWriteOnce volume until the new pod is Ready, "+
		"and enforce mode, or a driver that attaches, refuses the new pod on another node. Use the strategy Recreate, in Git or Helm too:",
		sift.Map(jammed, func(o object) command { return o.command("patch", "--type=merge", "-p", cluster.RecreatePatch) })...)
}

// keepsOldPod tells whether an update leaves one of the old pods running until a new pod is Ready.
func keepsOldPod(deployment *appsv1.Deployment) bool {
	rolling, replicas := deployment.Spec.Strategy.RollingUpdate, int(ptr.Deref(deployment.Spec.Replicas, 1))
	if rolling == nil {
		return false
	}
	// The API server has checked both values.
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, replicas, false)
	surge, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, replicas, true)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return unavailable < replicas
}

// refusesNewPod tells whether a second pod of the Deployment may be kept from claim, which may be nil.
func (d *driver) refusesNewPod(deployment *appsv1.Deployment, claim *corev1.PersistentVolumeClaim) bool {
	if claim == nil {
		return false
	}
	pv, template := d.volumeOf(claim), deployment.Spec.Template
	switch {
	case driverOf(pv) != d.name || volumes.ManyNodes(pv.Spec.AccessModes):
		return false
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod):
		return true
	case d.exempt(claim) || template.Spec.NodeName != "" || staysTogether(template):
		return false
	}
	suits := placement.Fit(placement.Pod{Pod: &corev1.Pod{Spec: template.Spec}}, placement.Cluster{}).AtLeast(placement.NotNow)
	return len(sift.Only(sift.Only(d.Nodes, placement.Reaches(pv)), suits)) > 1
}

// staysTogether tells whether a pod must run on the node that has the other pods of its template.
func staysTogether(template corev1.PodTemplateSpec) bool {
	affinity := ptr.Deref(ptr.Deref(template.Spec.Affinity, corev1.Affinity{}).PodAffinity, corev1.PodAffinity{})
	return slices.ContainsFunc(affinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return err == nil && term.TopologyKey == corev1.LabelHostname && len(term.MatchLabelKeys) == 0 && selector.Matches(labels.Set(template.Labels))
	})
}
