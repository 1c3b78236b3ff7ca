package lookup

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// Workloads has the sets and the Deployments of a namespace, without their pods. Callers must not change them.
func Workloads(ctx context.Context, reader client.Reader, namespace string) (member.Workloads, error) {
	var sets appsv1.StatefulSetList
	if err := reader.List(ctx, &sets, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return member.Workloads{}, err
	}
	var deployments appsv1.DeploymentList
	err := reader.List(ctx, &deployments, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return member.Workloads{Sets: Pointers(sets.Items), Deployments: Pointers(deployments.Items)}, err
}

// MemberPods returns the pod that has a member's name. For deploy/NAME and pvc/NAME it returns those that use any of claims.
func MemberPods(ctx context.Context, reader client.Reader, namespace, name string, claims ...string) ([]*corev1.Pod, error) {
	if strings.Contains(name, "/") {
		pods, err := Pods(ctx, reader, namespace)
		return member.Workloads{Pods: Pointers(pods)}.PodsMounting(namespace, claims...), err
	}
	pod, err := Find[corev1.Pod](ctx, reader, namespace, name)
	if pod == nil {
		return nil, err
	}
	return []*corev1.Pod{pod}, nil
}
