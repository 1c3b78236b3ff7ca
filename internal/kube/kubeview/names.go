package kubeview

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// checkNames does the API server's part for the names that tie a claim to its set. With a stray
// space or capital in one, the claim would be no member's, and start empty in place of a restore.
func checkNames(object metav1.Object) error {
	var names []string
	switch o := object.(type) {
	case *appsv1.StatefulSet:
		names = []string{o.Name}
		for _, template := range o.Spec.VolumeClaimTemplates {
			names = append(names, template.Name)
		}
	case *corev1.PersistentVolumeClaim, *corev1.Namespace:
		names = []string{object.GetName()}
	}
	if namespace := object.GetNamespace(); namespace != "" {
		names = append(names, namespace)
	}
	for _, name := range names {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%.256q is not a name that Kubernetes takes; use lower-case letters, digits, - and . only", name)
		}
	}
	return nil
}
