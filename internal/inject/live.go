package inject

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// isLive reports whether o was read from an API server.
func isLive(o *manifest.Object) bool {
	return manifest.Text(o.Node, "metadata", "uid") != "" || manifest.Text(o.Node, "metadata", "resourceVersion") != ""
}

func lastApplied(o *manifest.Object) string {
	return manifest.Text(o.Node, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

// owner returns the kind of the object that controls o, or "".
func owner(o *manifest.Object) string {
	for _, reference := range manifest.Items(o.Node, "metadata", "ownerReferences") {
		if manifest.Text(reference, "controller") == "true" {
			return manifest.Text(reference, "kind")
		}
	}
	return ""
}

// tidyLive makes what kubectl get printed fit to apply. A resourceVersion would fail the apply once
// the status had changed, and would get into the last-applied annotation, where it fails later ones.
//
// It returns the objects that may be read but must be left out. Applying one would put its mode annotation
// into the last-applied annotation, and the next apply of the driver's own manifests would then remove the mode.
func (r *Report) tidyLive(bundle *manifest.Bundle) (readOnly map[*manifest.Object]bool) {
	readOnly = map[*manifest.Object]bool{}
	owned := bundle.RemoveFunc(func(o *manifest.Object) bool {
		return isLive(o) && slices.Contains([]string{"Pod", "ReplicaSet"}, o.Kind) && owner(o) != ""
	})
	if owned > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Pods and ReplicaSets that a controller makes are left out (%d); applying them would fight their rollout", owned))
	}
	for _, o := range bundle.Objects() {
		if !isLive(o) {
			continue
		}
		if slices.Contains([]string{"CSIDriver", "Namespace", "PersistentVolumeClaim"}, o.Kind) {
			readOnly[o] = true
			r.advise("CSIDrivers, namespaces and claims from a cluster are left out, so that their mode annotations stay as they are.")
		}
		metadata := manifest.Get(o.Node, "metadata")
		annotations := manifest.Get(metadata, "annotations")
		deleteAll(o.Node, "status")
		deleteAll(metadata, "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink")
		deleteAll(annotations, corev1.LastAppliedConfigAnnotation, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")
		if annotations != nil && len(annotations.Content) == 0 {
			deleteAll(metadata, "annotations")
		}
	}
	return readOnly
}

func deleteAll(mapping *yaml.Node, keys ...string) {
	for _, key := range keys {
		manifest.Delete(mapping, key)
	}
}
