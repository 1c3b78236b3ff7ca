// Package deploy carries the manifests that install csi-ordinal, for the plugin to print.
package deploy

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// placeholder is the image that the manifests name.
const placeholder = "csi-ordinal"

//go:embed kustomization.yaml */*.yaml
var files embed.FS

// Objects returns what this folder's kustomization lists, each object after those that it needs.
func Objects() ([]*manifest.Object, error) { return objectsIn(".") }

// ToolsObjects returns what lets the controller run the tools image. The policies come before the rights that they limit.
func ToolsObjects() ([]*manifest.Object, error) { return objectsIn("tools") }

func objectsIn(folder string) ([]*manifest.Object, error) {
	bundle := &manifest.Bundle{}
	if err := read(bundle, folder); err != nil {
		return nil, fmt.Errorf("read the built-in manifests: %w", err)
	}
	objects := bundle.Objects()
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return cmp.Compare(rank(a), rank(b)) })
	return objects, nil
}

// Render returns Objects as YAML, with image in their pods.
func Render(image string) (string, error) {
	objects, err := Objects()
	if err != nil {
		return "", err
	}
	for _, o := range objects {
		pod := manifest.Get(o.Node, "spec", "template", "spec")
		for _, container := range slices.Concat(manifest.Items(pod, "initContainers"), manifest.Items(pod, "containers")) {
			if manifest.Text(container, "image") == placeholder {
				manifest.Set(container, "image", manifest.String(image))
			}
		}
	}
	return encode(objects)
}

// RenderTools returns ToolsObjects as YAML, with image as the tools image.
func RenderTools(image string) (string, error) {
	objects, err := ToolsObjects()
	if err != nil {
		return "", err
	}
	for _, o := range objects {
		for _, variable := range manifest.Items(o.Node, "spec", "variables") {
			if manifest.Text(variable, "name") == "image" {
				manifest.Set(variable, "expression", manifest.String(strconv.Quote(image)))
			}
		}
	}
	return encode(objects)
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

func rank(o *manifest.Object) int {
	switch o.Kind {
	case "Namespace", "CustomResourceDefinition":
		return 0
	case "Deployment":
		return 2
	}
	return 1
}

// read adds a file, or the resources of a folder's kustomization. A kustomization that does more
// than list resources is an error, so that nothing in it is silently left out.
func read(bundle *manifest.Bundle, name string) error {
	if data, err := fs.ReadFile(files, name); err == nil {
		return bundle.Read(name, bytes.NewReader(data))
	}
	data, err := fs.ReadFile(files, path.Join(name, "kustomization.yaml"))
	if err != nil {
		return err
	}
	var kustomization struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Resources  []string `json:"resources"`
	}
	if err := yaml.UnmarshalStrict(data, &kustomization); err != nil {
		return fmt.Errorf("the kustomization in %q: %w", name, err)
	}
	for _, resource := range kustomization.Resources {
		if err := read(bundle, path.Join(name, resource)); err != nil {
			return err
		}
	}
	return nil
}
