package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/csi-ordinal/csi-ordinal/deploy"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// proxyRolePrefix starts the names of the ClusterRoles that proxies are bound to.
const proxyRolePrefix = inject.ProxyContainer + "-"

// A part is one of the objects that the manifests verb prints, and that could be looked for.
type part struct {
	object
	present bool
	// forTools marks a part that only an installation with the tools image has.
	forTools bool
}

// A grant is a binding or an account that is there for a proxy's sake.
type grant struct {
	object
	injectedFor string   // empty for one made by hand
	accounts    []object // those that it binds to a proxy's role
}

func (c *Cluster) readInstallation(ctx context.Context, config *rest.Config) error {
	objects, err := deploy.Objects()
	if err != nil {
		return err
	}
	tools, err := deploy.ToolsObjects()
	if err != nil {
		return err
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("prepare the API client: %w", err)
	}
	for _, o := range slices.Concat(objects, tools) {
		resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(manifest.Text(o.Node, "apiVersion"), o.Kind))
		_, err := client.Resource(resource).Namespace(o.Namespace()).Get(ctx, o.Name(), metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			c.NoteError(cluster.Kind(resource.Resource), err)
			continue
		}
		c.parts = append(c.parts, part{object{strings.ToLower(o.Kind), o.Namespace(), o.Name()}, err == nil, slices.Contains(tools, o)})
	}
	c.findClusterRoleBindings()
	for _, resource := range []schema.GroupVersionResource{
		rbacv1.SchemeGroupVersion.WithResource("rolebindings"), corev1.SchemeGroupVersion.WithResource("serviceaccounts"),
	} {
		list, err := client.Resource(resource).List(ctx, metav1.ListOptions{LabelSelector: inject.InjectedForLabel})
		if err != nil {
			c.NoteError(cluster.Kind(resource.Resource), err)
			continue
		}
		for _, item := range list.Items {
			o := object{strings.TrimSuffix(resource.Resource, "s"), item.Namespace, item.Name}
			c.grants = append(c.grants, grant{object: o, injectedFor: item.Labels[inject.InjectedForLabel]})
		}
	}
	return nil
}

func (c *Cluster) findClusterRoleBindings() {
	for _, binding := range c.ClusterRoleBindings {
		g := grant{object: object{"clusterrolebinding", "", binding.Name}, injectedFor: binding.Labels[inject.InjectedForLabel]}
		forProxy := strings.HasPrefix(binding.RoleRef.Name, proxyRolePrefix)
		for _, subject := range binding.Subjects {
			if forProxy && subject.Kind == rbacv1.ServiceAccountKind {
				g.accounts = append(g.accounts, object{"serviceaccount", subject.Namespace, subject.Name})
			}
		}
		if forProxy || g.injectedFor != "" {
			c.grants = append(c.grants, g)
		}
	}
}

func (c *Cluster) hasTools() bool {
	return slices.ContainsFunc(c.parts, func(p part) bool { return p.forTools && p.present })
}

// manifests prints all parts of this installation.
func (c *Cluster) manifests(image, toolsImage string, flags ...string) command {
	args := []string{"ordinal", "manifests", "--image", image}
	if c.hasTools() {
		args = append(args, "--tools-image", toolsImage)
	}
	return kubectl(append(args, flags...)...)
}

// partsThatAre returns the parts that are present, or those that are missing. The tools' parts are missing only if some are there.
func (c *Cluster) partsThatAre(present bool) []object {
	var objects []object
	for _, p := range c.parts {
		if p.present == present && (!p.forTools || c.hasTools()) {
			objects = append(objects, p.object)
		}
	}
	return objects
}

// installation is the section on csi-ordinal's own objects.
func (c *Cluster) installation() *section {
	s := &section{title: "csi-ordinal"}
	install := c.manifests("IMAGE", "TOOLS_IMAGE", c.placementFlags()...).pipe("apply", "-f", "-")
	_, proxies := c.workloadsAndPods(workload.marked)
	// The controller may have been put in a namespace of another name.
	missing := slices.DeleteFunc(c.partsThatAre(false), func(o object) bool { return o.namespace != "" || o.kind == "namespace" })
	if len(proxies) == 0 && len(missing) > 0 && len(c.partsThatAre(true)) == 0 {
		s.fact("Installed", "no")
		s.add(note, "To install it:", install)
		return s
	}
	if release := c.helmRelease(); len(missing) > 0 && release != "" {
		s.add(problem, "The installation lacks "+some(missing)+". Upgrade the Helm release "+release+" to the chart of this plugin's version.")
	} else if len(missing) > 0 {
		s.add(problem, "The installation lacks "+some(missing)+". Apply this plugin's manifests:", install)
	}
	if !c.Sees(cluster.Pods) {
		s.fact("Controller", "unknown")
		return s
	}
	images := c.controllerImages()
	if len(images) == 0 {
		s.fact("Controller", "not running")
		s.add(problem, "No pod of "+v1alpha1.ControllerName+" is ready, so a dead node's holds do not end, "+
			"and PVCs that use the populator wait. Look at its pods:",
			kubectl("get", "pods", "-A", "-l", "app.kubernetes.io/name="+v1alpha1.ControllerName))
		return s
	}
	s.fact("Controller", "running "+join(images))
	if c.hasTools() {
		s.fact("Tools image", "installed, so a move can copy any volume")
	}
	c.describePolicy(s)
	return s
}

// controllerImages returns the images of the controller's pods that are ready.
func (c *Cluster) controllerImages() (images []string) {
	for _, pod := range c.Pods {
		if asWorkload(pod).isController() && lifecycle.PodReady(pod) {
			images = append(images, pod.Spec.Containers[0].Image)
		}
	}
	return distinct(images)
}
