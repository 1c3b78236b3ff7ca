package inject

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// A patch is an entry of a kustomization's patches.
type patch struct{ target, body *yaml.Node }

func (r *Result) kustomization() (string, error) {
	var patches []patch
	for _, c := range r.changes {
		patches = append(patches, c.specPatch(), c.metadataPatch())
	}
	for _, w := range r.workloads {
		if !w.hasDriver() && !w.skipped {
			patches = append(patches, w.stillNoDriverPatch())
		}
	}
	list := sequence()
	for _, p := range append(patches, r.newWorkloadPatches()...) {
		body, err := manifest.Encode(p.body)
		if err != nil {
			return "", err
		}
		entry := mapping(text("patch"), text(body))
		if p.target != nil {
			entry = mapping(text("target"), p.target, text("patch"), text(body))
		}
		manifest.Append(list, entry)
	}
	return manifest.Encode(mapping(
		text("apiVersion"), text("kustomize.config.k8s.io/v1alpha1"),
		text("kind"), text("Component"),
		text("resources"), sequence(text(componentObjects)),
		text("patches"), list,
	))
}

// target selects the workload. Kustomize reads each field as a regular expression.
func (w *workload) target() *yaml.Node {
	return mapping(
		text("kind"), text(regexp.QuoteMeta(w.Kind)),
		text("name"), text(regexp.QuoteMeta(w.Name())),
		text("namespace"), text(regexp.QuoteMeta(cmp.Or(w.Namespace(), "default"))),
	)
}

func (c change) specPatch() patch {
	at := path.Join("/", path.Join(c.path...), "spec")
	before := manifest.Get(c.before, "spec")
	var operations jsonPatch
	operations.testFields("/metadata", manifest.Get(c.Node, "metadata"), "namespace")
	operations.testWiring(at, before)
	if len(c.choices.PullSecrets) > 0 {
		operations.testFields(at, before, string(pullSecretsField))
	}
	operations.diff(at, before, manifest.Get(c.template, "spec"))
	return patch{target: c.target(), body: sequence(operations...)}
}

// stillNoDriverPatch fails the build if a workload that was not wrapped may have gained a driver, which needs containers or mounts.
func (w *workload) stillNoDriverPatch() patch {
	var operations jsonPatch
	operations.testContainers(path.Join("/", path.Join(w.path...), "spec"), manifest.Get(w.template, "spec"), "name", "volumeMounts")
	return patch{target: w.target(), body: sequence(operations...)}
}

// metadataPatch merges, so the chart's own labels and checksums may change. It has no target on
// purpose: a target that matches nothing is passed over, while this fails if the workload is gone.
func (c change) metadataPatch() patch {
	pick := func(f field, keys ...string) *yaml.Node {
		picked := mapping()
		for _, key := range keys {
			if value := manifest.Get(f.in(c.template), key); value != nil {
				manifest.Set(picked, key, value)
			}
		}
		return picked
	}
	identity := mapping(text("name"), text(c.Name()))
	if c.Namespace() != "" {
		manifest.Set(identity, "namespace", text(c.Namespace()))
	}
	body := mapping(text("apiVersion"), text(c.APIVersion), text("kind"), text(c.Kind), text("metadata"), identity)
	metadata := identity
	if len(c.path) > 0 {
		metadata = mapping()
		manifest.Set(body, "spec", mapping(text("template"), mapping(text("metadata"), metadata)))
	}
	manifest.Set(metadata, "labels", pick(labelsField, v1alpha1.WrappedLabel))
	manifest.Set(metadata, "annotations", pick(annotationsField, v1alpha1.DriverAnnotation, OriginalAnnotation))
	return patch{body: body}
}

// newWorkloadPatches fail the build on a workload that inject has not seen, which could be a part of
// the driver. A target cannot say "any but these", so the known ones are marked for a moment.
func (r *Result) newWorkloadPatches() []patch {
	kinds := []string{"DaemonSet", "Deployment", "StatefulSet"}
	mark := mapping(text("kind"), text("Any"), text("metadata"), mapping(
		text("name"), text("any"), text("annotations"), mapping(text(seenAnnotation), text("known"))))
	selecting := func(selector string) *yaml.Node {
		return mapping(text("kind"), text(strings.Join(kinds, "|")), text("annotationSelector"), text(selector))
	}
	var patches []patch
	for _, w := range r.workloads {
		if slices.Contains(kinds, w.Kind) {
			patches = append(patches, patch{target: w.target(), body: mark})
		}
	}
	var fail, unmark jsonPatch
	fail.op("test", "/a-workload-is-new-so-run-kubectl-ordinal-inject-again", text("true"))
	unmark.op("remove", "/metadata/annotations/"+strings.ReplaceAll(seenAnnotation, "/", "~1"), nil)
	return append(patches,
		patch{target: selecting("!" + seenAnnotation), body: sequence(fail...)},
		patch{target: selecting(seenAnnotation), body: sequence(unmark...)})
}
