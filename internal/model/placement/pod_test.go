package placement_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

func newMember(partition int32) member.Member {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "db"}}
	set.Spec.Template.Spec.Containers = []corev1.Container{{}}
	set.Status.CurrentRevision, set.Status.UpdateRevision = "old", "new"
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}
	return member.Member{Set: member.SetOf(set), Ordinal: 1}
}

func TestNextPodIsTheLiveOneUnlessTheTemplateHasChanged(t *testing.T) {
	for name, c := range map[string]struct {
		revision  string
		partition int32
		phase     corev1.PodPhase
		live      bool
		home      string
	}{
		"up to date":          {revision: "new", live: true, home: "a1"},
		"it has ended":        {revision: "new", phase: corev1.PodFailed, live: true},
		"the template is new": {revision: "old"},
		"at the partition":    {revision: "old", partition: 1},
		"below the partition": {revision: "old", partition: 2, live: true, home: "a1"},
	} {
		m, live := newMember(c.partition), newPod("db-1", "db")
		live.Labels[appsv1.StatefulSetRevisionLabel], live.Status.Phase = c.revision, c.phase
		live.Spec.NodeName, live.Spec.NodeSelector = "a1", map[string]string{"from": "admission"}
		next := placement.NextPod(m, live)
		if isLive := len(next.Spec.NodeSelector) > 0; isLive != c.live || next.Home != c.home || next.Spec.NodeName != "" {
			t.Errorf("%s: live %v, home %q, nodeName %q; want live %v, home %q", name, isLive, next.Home, next.Spec.NodeName, c.live, c.home)
		}
		if live.Spec.NodeName != "a1" {
			t.Errorf("%s: the live pod was changed", name)
		}
	}
}

func TestTemplateGetsKubernetesDefaults(t *testing.T) {
	limit := corev1.ResourceRequirements{Limits: cpu("3")}
	for name, c := range map[string]struct {
		arrange func(*corev1.PodSpec)
		want    string
	}{
		"a limit":                   {func(pod *corev1.PodSpec) { pod.Containers[0].Resources = limit }, "3"},
		"an init container's limit": {func(pod *corev1.PodSpec) { pod.InitContainers = []corev1.Container{{Resources: limit}} }, "3"},
		"the pod's limit":           {func(pod *corev1.PodSpec) { pod.Resources = limit.DeepCopy() }, "3"},
		"a limit and a request": {func(pod *corev1.PodSpec) {
			pod.Containers[0].Resources = corev1.ResourceRequirements{Limits: cpu("3"), Requests: cpu("1")}
		}, "1"},
		"the pod's limit and a container's request": {func(pod *corev1.PodSpec) {
			pod.Resources, pod.Containers[0].Resources.Requests = limit.DeepCopy(), cpu("1")
		}, "1"},
	} {
		m := newMember(0)
		c.arrange(&m.Set.PodTemplate.Spec)
		requests := resource.PodRequests(placement.NextPod(m, nil).Pod, resource.PodResourcesOptions{})
		if got := requests.Cpu().String(); got != c.want {
			t.Errorf("%s: the pod requests %s CPUs, want %s", name, got, c.want)
		}
	}

	m := newMember(0)
	m.Set.PodTemplate.Spec.HostNetwork = true
	m.Set.PodTemplate.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 5432}}
	pod := placement.NextPod(m, nil)
	got := fmt.Sprintln(pod.Spec.Containers[0].Ports[0].HostPort, pod.Labels[appsv1.StatefulSetPodNameLabel], pod.Labels[appsv1.PodIndexLabel])
	if want := "5432 db-1 1\n"; got != want {
		t.Errorf("host port, name and index are %q, want %q", got, want)
	}
}
