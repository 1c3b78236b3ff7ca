//go:build api

package api

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestAnnotationThatWillDoNothingGetsWarning(t *testing.T) {
	s := newScene(t, shared)
	s.controller()
	set := func(name string, annotations policy.Annotations) *appsv1.StatefulSet {
		s.create(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.name(name)}, Provisioner: name + ".example"})
		set := rig.Set(s.namespace, name, annotations, "data")
		set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = new(s.name(name))
		s.create(set)
		return set
	}
	for driver, role := range map[string]string{"wrapped": "controller", "nodes-only": "node"} {
		s.create(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: s.namespace, Name: driver,
				Labels: map[string]string{v1alpha1.WrappedLabel: role}, Annotations: map[string]string{v1alpha1.DriverAnnotation: driver + ".example"},
			},
			Spec: rig.Set("", "", nil).Spec.Template.Spec,
		})
	}
	asks := policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "safe"}
	wrapped, plain := set("wrapped", asks), set("plain", nil)
	s.awaitEvent(set("bare", asks), "DriverNotWrapped", `driver "bare.example" is not wrapped`, "start empty",
		"kubectl ordinal use-populator sts/bare -n "+s.namespace)
	owned := set("owned", nil)
	s.change(owned, func() {
		owned.Annotations = asks
		owned.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Database", Name: "shop", UID: "its-uid"}}
	})
	s.awaitEvent(owned, "DriverNotWrapped", "have Database shop add this", "kind: MemberVolume")
	s.awaitEvent(set("nodes-only", policy.Annotations{v1alpha1.ZonesAnnotation: "a"}), "DriverNotWrapped")
	s.awaitEvent(set("typo", policy.Annotations{"csi-ordinal.io/zone": "a"}), "BadAnnotation", `"csi-ordinal.io/zone" is not known`, v1alpha1.ZonesAnnotation)
	s.awaitEvent(set("unkept", policy.Annotations{v1alpha1.ReuseAnnotation: "true"}), "BadAnnotation", "keeps nothing by itself")
	rig.OK(t, rig.Is("needless warnings", len(s.events(wrapped, "DriverNotWrapped"))+len(s.events(plain, "DriverNotWrapped")), 0))
}

func TestCleanStopHandsTheLeaseOver(t *testing.T) {
	s := newScene(t, shared)
	flags := []string{"--leader-election", "--leader-election-lease-duration=100h", "--leader-election-renew-deadline=1m", "--leader-election-retry-period=50ms"}
	first := s.controller(flags...)
	before, _ := s.volume("before")
	s.awaitRecord(before, "Created: Found")
	second := s.controller(flags...) // ready, though it does not lead
	rig.OK(t, rig.Is("the second works", strings.Contains(second.Log(), "Starting workers"), false))
	first.Stop()
	after, _ := s.volume("after")
	s.awaitRecord(after, "Created: Found")
}

func TestControllersPodIsRestricted(t *testing.T) {
	spec := rig.Must(shared.Kubectl("get", "deployment", "ordinal-controller", "-n", "csi-ordinal", "-o", "jsonpath={.spec.template.spec}"))(t)
	create := func(spec string) error {
		pod := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial", "namespace": "csi-ordinal"}, "spec": %s}`, spec)
		_, err := shared.KubectlWithInput(pod, "create", "--dry-run=server", "-f", "-")
		return err
	}
	rig.OK(t, create(spec))
	// OpenShift's restricted-v2 rejects a pod that picks its own user, so the image has to name one, by number.
	rig.OK(t, rig.Is("the pod picks a user or group", regexp.MustCompile(`runAsUser|runAsGroup|fsGroup`).MatchString(spec), false))
	dockerfile := rig.Must(os.ReadFile("../../Dockerfile"))(t)
	rig.OK(t, rig.Is("the image's user is not root", regexp.MustCompile(`(?m)^USER [1-9]\d*:[1-9]\d*$`).Match(dockerfile), true))
	if err := create(strings.Replace(spec, `"runAsNonRoot":true`, `"runAsNonRoot":false`, 1)); err == nil || !strings.Contains(err.Error(), "restricted") {
		t.Errorf("a pod that may be root = %v, want the namespace to refuse it", err)
	}
}
