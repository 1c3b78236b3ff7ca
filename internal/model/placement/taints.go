package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// passingTaints are the beginnings of the keys of taints that mark a node that is starting, ailing or being removed.
var passingTaints = []string{
	"node.kubernetes.io/",
	"node.cloudprovider.kubernetes.io/",
	"node.cluster.x-k8s.io/",
	"ToBeDeletedByClusterAutoscaler",
	"startup-taint.cluster-autoscaler.kubernetes.io/",
	"karpenter.sh/",
	"aws-node-termination-handler/",
	"cloud.google.com/impending-node-termination",
}

// passing tells a taint that says what state a node is in from one that says which pods the node is for.
// Storage and network drivers mark a node with agent-not-ready until they have started there.
func passing(taint corev1.Taint) bool {
	return strings.HasSuffix(taint.Key, "/agent-not-ready") ||
		slices.ContainsFunc(passingTaints, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}

func checkLastingTaints(pod *corev1.Pod) check {
	return func(node *corev1.Node) string {
		lasting := sift.Only(node.Spec.Taints, func(taint corev1.Taint) bool { return !passing(taint) })
		return untolerated(lasting, pod.Spec.Tolerations)
	}
}

func checkPassingTaints(pod *corev1.Pod) check {
	// Every pod is given five minutes on a node that is not ready. That makes the node no place to go to.
	tolerations := sift.Only(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.TolerationSeconds == nil })
	return func(node *corev1.Node) string {
		if node.Spec.Unschedulable {
			return "the node is cordoned"
		}
		return untolerated(sift.Only(node.Spec.Taints, passing), tolerations)
	}
}

// untolerated names the first of taints that keeps a pod away, or returns "".
func untolerated(taints []corev1.Taint, tolerations []corev1.Toleration) string {
	binding := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	taint, found := helpers.FindMatchingUntoleratedTaint(klog.Background(), taints, tolerations, binding, true)
	if !found {
		return ""
	}
	return fmt.Sprintf("the pod does not tolerate the taint %q", taint.Key)
}
