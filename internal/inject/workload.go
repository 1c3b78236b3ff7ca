package inject

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
)

// A workload is a Pod, or an object of any kind that has a pod template.
type workload struct {
	*manifest.Object
	path     []string // of the template
	template *yaml.Node

	earlier          record // what an earlier inject left, if there was one
	choices          Choices
	pod              *wiring.Pod
	wiring           *wiring.Wiring
	shared           wiring.Roles // of the sidecars that reach it from other pods
	refused, skipped bool
	driver           string // the CSI driver's name, if known
}

func workloads(bundle *manifest.Bundle) []*workload {
	var all []*workload
	for _, o := range bundle.Objects() {
		w := &workload{Object: o, path: []string{"spec", "template"}}
		if o.Kind == "Pod" {
			w.path = nil
		}
		if w.template = manifest.Get(o.Node, w.path...); manifest.Get(w.template, "spec", "containers") != nil {
			all = append(all, w)
		}
	}
	return all
}

func (w *workload) String() string { return manifest.Printable(w.Kind + "/" + w.Name()) }

func (w *workload) fail(err error) error { return fmt.Errorf("%s: %s: %w", w.Source, w, err) }

func (w *workload) is(name string) bool {
	return name == w.Name() || strings.EqualFold(name, w.Kind+"/"+w.Name())
}

func (w *workload) namespace() string { return cmp.Or(w.Namespace(), w.choices.Namespace) }

// container returns the named container's node, or nil.
func (w *workload) container(name string) *yaml.Node {
	spec := manifest.Get(w.template, "spec")
	return named(slices.Concat(manifest.Items(spec, "containers"), manifest.Items(spec, "initContainers")), name)
}

func named(nodes []*yaml.Node, name string) *yaml.Node {
	for _, node := range nodes {
		if manifest.Text(node, "name") == name {
			return node
		}
	}
	return nil
}

// read sets w.pod, unless the pod is unreadable and has nothing to do with CSI.
func (w *workload) read() error {
	spec := manifest.Get(w.template, "spec")
	pod, err := manifest.As[wiring.Pod](spec)
	if err == nil {
		w.pod = &pod
		return nil
	}
	if text, encodeErr := manifest.Encode(spec); encodeErr == nil && !wiring.MentionsSidecar(text) {
		return nil
	}
	return fmt.Errorf("read the pod: %s; correct it, or leave this pod out with --skip", manifest.Printable(err.Error()))
}

// checkNames refuses names that could not be part of the names of the objects that inject adds.
func (w *workload) checkNames() error {
	switch {
	case len(validation.IsDNS1123Subdomain(w.Name())) > 0 || len(validation.IsDNS1123Label(strings.ToLower(w.Kind))) > 0:
		return fmt.Errorf("%q is not a valid kind and name; correct it, or leave this pod out with --skip", w.Kind+"/"+w.Name())
	case len(validation.IsDNS1123Label(w.namespace())) > 0:
		return fmt.Errorf("%q is not a valid namespace; correct it, or leave this pod out with --skip", w.namespace())
	}
	return nil
}

// id is the workload's own label value, which marks the objects added for it.
func (w *workload) id() string {
	sum := sha256.Sum256([]byte(w.Kind + "/" + w.namespace() + "/" + w.Name()))
	return fmt.Sprintf("%s-%x", strings.TrimRight(w.Name()[:min(len(w.Name()), 40)], ".-"), sum[:4])
}
