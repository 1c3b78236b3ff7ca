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

	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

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
