package member_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

func mounting(claims ...string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Volumes: sift.Map(claims, func(name string) corev1.Volume {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}
		return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}
	})}}
}

func deployment(name string, claims ...string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.DeploymentSpec{Template: mounting(claims...)}}
}

func ownedBy(apiVersion, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "web-abc", Controller: new(true)}}
}

func podOf(owners []metav1.OwnerReference, phase corev1.PodPhase) []*corev1.Pod {
	meta := metav1.ObjectMeta{Name: "p-0", OwnerReferences: owners, Labels: map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "abc"}}
	return []*corev1.Pod{{ObjectMeta: meta, Spec: mounting("data-db-0").Spec, Status: corev1.PodStatus{Phase: phase}}}
}

func TestEachClaimHasAWorkloadOrAReasonWhyNot(t *testing.T) {
	const claim, running = "data-db-0", corev1.PodRunning
	web := []*appsv1.Deployment{deployment("web", claim, "logs")}
	templated := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}}
	templated.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
	byName := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: appsv1.StatefulSetSpec{Template: mounting(claim)}}
	for name, c := range map[string]struct {
		member.Workloads
		claimOwners []metav1.OwnerReference
		want        string
	}{
		"a set's template":     {Workloads: member.Workloads{Sets: []*appsv1.StatefulSet{templated}}, want: "db-0 [data-db-0] true"},
		"a set, by name":       {Workloads: member.Workloads{Sets: []*appsv1.StatefulSet{byName}}, want: "pvc/data-db-0 [data-db-0] true"},
		"unused":               {want: "pvc/data-db-0 [data-db-0] false"},
		"a finished Job":       {Workloads: member.Workloads{Pods: podOf(ownedBy("batch/v1", "Job"), corev1.PodSucceeded)}, want: "[data-db-0] false"},
		"a Deployment":         {Workloads: member.Workloads{Deployments: web, Pods: podOf(ownedBy("apps/v1", "ReplicaSet"), running)}, want: "deploy/web [data-db-0 logs]"},
		"its sibling's shared": {Workloads: member.Workloads{Deployments: append(web[:1:1], deployment("other", "logs"))}, want: "pvc/data-db-0 ["},
		"a DaemonSet":          {Workloads: member.Workloads{Pods: podOf(ownedBy("apps/v1", "DaemonSet"), running)}, want: "pvc/data-db-0 [data-db-0] true"},
		"OpenKruise":           {Workloads: member.Workloads{Pods: podOf(ownedBy("apps.kruise.io/v1beta1", "StatefulSet"), running)}, want: "p-0 [data-db-0] true"},
		"a bare pod":           {Workloads: member.Workloads{Deployments: web, Pods: podOf(nil, running)}, want: "has no controller"},
		"a running Job":        {Workloads: member.Workloads{Pods: podOf(ownedBy("batch/v1", "Job"), running)}, want: "or suspend it"},
		"an unknown operator":  {Workloads: member.Workloads{Pods: podOf(ownedBy("example.com/v1", "StatefulSet"), running)}, want: "is not known to start it again"},
		"CloudNativePG, idle":  {claimOwners: ownedBy("postgresql.cnpg.io/v1", "Cluster"), want: "CloudNativePG"},
	} {
		m, err := c.Of(&corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim, OwnerReferences: c.claimOwners}})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %v %t", m.Name(), sift.Map(m.Slots(), member.Slot.Claim), m.InRange())
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLongNamesGiveLabelsThatAreValidAndDiffer(t *testing.T) {
	long := strings.Repeat("x", 200)
	a, b := member.OfDeployment(deployment(long+"a")).Set.Label(), member.OfDeployment(deployment(long+"b")).Set.Label()
	if problems := validation.IsValidLabelValue(a); a == b || len(problems) > 0 {
		t.Errorf("the labels are %q and %q: %v", a, b, problems)
	}
}
