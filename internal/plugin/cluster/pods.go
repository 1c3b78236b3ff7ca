package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// PodsUsing returns the pods that have v's claim and have not ended, oldest first.
func (c *Cluster) PodsUsing(v *Volume) []*corev1.Pod {
	return slices.DeleteFunc(c.PodsNaming(v), lifecycle.PodEnded)
}

// PodsNaming also returns those that have ended, which still keep the claim from being deleted.
func (c *Cluster) PodsNaming(v *Volume) []*corev1.Pod {
	users := slices.Clone(c.podsByClaim[types.NamespacedName{Namespace: v.Namespace, Name: v.ClaimName}])
	slices.SortStableFunc(users, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return users
}

func (c *Cluster) indexPods() {
	c.podsByClaim = map[types.NamespacedName][]*corev1.Pod{}
	for _, pod := range c.Pods {
		if pod.Labels[v1alpha1.MoverLabel] != "" {
			continue // its swap speaks for it
		}
		for _, claim := range ClaimsOf(pod) {
			key := types.NamespacedName{Namespace: pod.Namespace, Name: claim}
			c.podsByClaim[key] = append(c.podsByClaim[key], pod)
		}
	}
}

// ClaimsOf names the claims that pod has.
func ClaimsOf(pod *corev1.Pod) []string {
	names := sift.Map(pod.Spec.Volumes, func(used corev1.Volume) string { return ClaimBehind(pod, used) })
	return sift.Unique(sift.Only(names, func(name string) bool { return name != "" }))
}

// ClaimBehind is empty for a pod's volume that is no claim.
func ClaimBehind(pod *corev1.Pod, used corev1.Volume) string {
	switch {
	case used.PersistentVolumeClaim != nil:
		return used.PersistentVolumeClaim.ClaimName
	case used.Ephemeral != nil:
		return pod.Name + "-" + used.Name
	}
	return ""
}

// RecreatePatch makes a Deployment stop its old pods before it starts new ones.
const RecreatePatch = `{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`
