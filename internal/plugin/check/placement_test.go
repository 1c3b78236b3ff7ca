package check

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestRepairAddsNoSecondController(t *testing.T) {
	controller := func(namespace string, annotations map[string]string, secrets ...corev1.LocalObjectReference) []*appsv1.Deployment {
		d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Annotations: annotations}}
		d.Spec.Template.Labels = map[string]string{"app.kubernetes.io/name": v1alpha1.ControllerName}
		d.Spec.Template.Spec.ImagePullSecrets = secrets
		return []*appsv1.Deployment{d}
	}
	helm := map[string]string{"meta.helm.sh/release-name": "mine", "meta.helm.sh/release-namespace": "ops"}
	for name, c := range map[string]struct {
		deployments []*appsv1.Deployment
		want        string
	}{
		"the usual namespace": {controller(v1alpha1.ControllerNamespace, nil), "--image IMAGE | kubectl apply -f -"},
		"another namespace": {
			controller("ops", nil, corev1.LocalObjectReference{Name: "registry"}), "-n ops --pull-secret registry | kubectl apply -f -",
		},
		"only its binding": {nil, "--image IMAGE -n bound | kubectl apply -f -"},
		"Helm's":           {controller("ops", helm), "Helm release ops/mine to the chart of this plugin's version."},
	} {
		found := &Cluster{parts: []part{{object: object{"clusterrole", "", "lost"}}, {present: true}}}
		found.Deployments = c.deployments
		found.ClusterRoleBindings = []*rbacv1.ClusterRoleBinding{{
			ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.ControllerName},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "bound"}},
		}}
		first := found.installation().findings[0]
		said := []string{first.message}
		for _, printed := range first.commands {
			said = append(said, printed.words(nil)...)
		}
		if got := strings.Join(said, " "); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %q, want it to end in %q", name, got, c.want)
		}
	}
}
