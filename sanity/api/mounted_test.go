//go:build api

package api

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestSetThatMountsAClaimByNameIsWarnedThatKeepForMissesIt(t *testing.T) {
	s := newScene(t, shared)
	s.controller()
	keepFor := policy.Annotations{v1alpha1.KeepForAnnotation: "1h"}
	set := func(name, claim string, annotations policy.Annotations, templates ...string) *appsv1.StatefulSet {
		set := rig.Set(s.namespace, name, annotations, templates...)
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
		set.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}}
		s.create(set)
		return set
	}
	claim := rig.Claim(s.namespace, "safe")
	claim.Spec.StorageClassName = new(s.name("keeping"))
	s.create(claim)
	s.create(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.name("keeping"), Annotations: keepFor}, Provisioner: "keeping.example"})

	byClass, byTemplate := set("by-class", "safe", keepFor), set("by-template", "placeholder", keepFor, "data")
	s.awaitEvent(set("db", "dbfiles", keepFor), "BadAnnotation", `claim "dbfiles" is mounted by name`, "on the namespace or the StorageClass")
	s.awaitEvent(set("reusing", "safe", policy.Annotations{v1alpha1.ReuseAnnotation: "true"}), "BadAnnotation", v1alpha1.ReuseAnnotation, "not given back")
	rig.OK(t, rig.Is("needless warnings", len(s.events(byClass, "BadAnnotation"))+len(s.events(byTemplate, "BadAnnotation")), 0))
}
