package check

import (
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// controllerDeployment is nil if there is none.
func (c *Cluster) controllerDeployment() *appsv1.Deployment {
	return sift.First(c.Deployments, func(d *appsv1.Deployment) bool { return workload{template: d.Spec.Template}.isController() })
}

// controllerNamespace is that of the controller's Deployment, or else that of the account which has the controller's rights.
func (c *Cluster) controllerNamespace() string {
	if deployment := c.controllerDeployment(); deployment != nil {
		return deployment.Namespace
	}
	if binding := sift.Named(c.ClusterRoleBindings, v1alpha1.ControllerName); binding != nil {
		for _, subject := range binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				return subject.Namespace
			}
		}
	}
	return v1alpha1.ControllerNamespace
}

// placementFlags make the verb manifests print the controller that is installed. Without them it could add a second one.
func (c *Cluster) placementFlags() (flags []string) {
	if namespace := c.controllerNamespace(); namespace != v1alpha1.ControllerNamespace {
		flags = append(flags, "-n", namespace)
	}
	if deployment := c.controllerDeployment(); deployment != nil {
		for _, secret := range deployment.Spec.Template.Spec.ImagePullSecrets {
			flags = append(flags, "--pull-secret", secret.Name)
		}
	}
	return flags
}

// helmRelease names the release that owns the controller, with its namespace. It is empty if none does.
func (c *Cluster) helmRelease() string {
	deployment := c.controllerDeployment()
	if deployment == nil || deployment.Annotations["meta.helm.sh/release-name"] == "" {
		return ""
	}
	return deployment.Annotations["meta.helm.sh/release-namespace"] + "/" + deployment.Annotations["meta.helm.sh/release-name"]
}
