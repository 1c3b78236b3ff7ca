package deploy

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// placeholder is the image that the manifests name.
const placeholder = "csi-ordinal"

// An Installation is what a user chooses about the manifests. The chart's templates make the same edits.
type Installation struct {
	// Image has the controller.
	Image string
	// ToolsImage adds ToolsObjects, unless it is empty.
	ToolsImage string
	// PopulatePolicy adds the folder populate, unless it is empty. It is the version in which the cluster serves
	// MutatingAdmissionPolicy, such as v1.
	PopulatePolicy string
	// PullSecrets name Secrets in the controller's namespace.
	PullSecrets []string
	// Namespace is the controller's, if that is not csi-ordinal. The manifests then have no Namespace object:
	// applying one would restrict the pods of a namespace that may have other uses, and deleting it would delete them.
	Namespace string
}

// Render returns Objects as YAML, with image in their pods.
func Render(image string) (string, error) { return Installation{Image: image}.Render() }

// RenderTools returns ToolsObjects as YAML, with image as the tools image.
func RenderTools(image string) (string, error) {
	objects, err := toolsWith(image)
	if err != nil {
		return "", err
	}
	return encode(objects)
}

// Render returns the installation's objects as YAML, in an order fit for one kubectl apply.
func (i Installation) Render() (string, error) {
	objects, err := Objects()
	if err != nil {
		return "", err
	}
	for _, o := range objects {
		if err := i.setController(o); err != nil {
			return "", err
		}
	}
	if i.ToolsImage != "" {
		tools, err := toolsWith(i.ToolsImage)
		if err != nil {
			return "", err
		}
		objects = append(objects, tools...)
	}
	if i.PopulatePolicy != "" {
		policy, err := objectsIn("populate")
		if err != nil {
			return "", err
		}
		for _, o := range policy {
			manifest.Set(o.Node, "apiVersion", manifest.String(path.Dir(o.APIVersion)+"/"+i.PopulatePolicy))
		}
		objects = append(objects, policy...)
	}
	if i.Namespace != "" && i.Namespace != v1alpha1.ControllerNamespace {
		objects = moveTo(i.Namespace, objects)
	}
	return encode(objects)
}

func (i Installation) setController(o *manifest.Object) error {
	pod := manifest.Get(o.Node, "spec", "template", "spec")
	for _, container := range slices.Concat(manifest.Items(pod, "initContainers"), manifest.Items(pod, "containers")) {
		if manifest.Text(container, "image") == placeholder {
			manifest.Set(container, "image", manifest.String(i.Image))
		}
	}
	if pod == nil || len(i.PullSecrets) == 0 {
		return nil
	}
	secrets, err := manifest.From(sift.Map(sift.Unique(i.PullSecrets), func(name string) corev1.LocalObjectReference {
		return corev1.LocalObjectReference{Name: name}
	}))
	if err != nil {
		return fmt.Errorf("write the pull secrets: %w", err)
	}
	manifest.Set(pod, "imagePullSecrets", secrets)
	return nil
}

func toolsWith(image string) ([]*manifest.Object, error) {
	objects, err := ToolsObjects()
	for _, o := range objects {
		for _, variable := range manifest.Items(o.Node, "spec", "variables") {
			if manifest.Text(variable, "name") == "image" {
				manifest.Set(variable, "expression", manifest.String(strconv.Quote(image)))
			}
		}
	}
	return objects, err
}

// moveTo edits no admission policy, since those know the controller's account by its name alone.
func moveTo(namespace string, objects []*manifest.Object) []*manifest.Object {
	for _, o := range objects {
		for _, node := range append(slices.Clone(manifest.Items(o.Node, "subjects")), manifest.Get(o.Node, "metadata")) {
			if manifest.Text(node, "namespace") == v1alpha1.ControllerNamespace {
				manifest.Set(node, "namespace", manifest.String(namespace))
			}
		}
	}
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return o.Kind == "Namespace" })
}

func encode(objects []*manifest.Object) (_ string, err error) {
	documents := make([]string, len(objects))
	for i, o := range objects {
		if documents[i], err = manifest.Encode(o.Node); err != nil {
			return "", fmt.Errorf("write %s/%s: %w", o.Kind, o.Name(), err)
		}
	}
	return strings.Join(documents, "---\n"), nil
}
