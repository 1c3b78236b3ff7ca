package inject

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
)

// wrap edits one workload, and makes the objects that its proxy needs.
func (r *Result) wrap(bundle *manifest.Bundle, w *workload, image string) error {
	for _, volume := range w.pod.Volumes {
		if volume.Name == privateVolume || volume.Name == tokenVolume {
			return fmt.Errorf("it has a volume %q, which inject did not add; rename it, or leave this pod out with --skip", volume.Name)
		}
	}
	names := map[string]bool{}
	for _, c := range slices.Concat(w.pod.Containers, w.pod.InitContainers) {
		if c.Name == "" || names[c.Name] {
			return fmt.Errorf("the container name %q is empty or used twice; correct it, or leave this pod out with --skip", c.Name)
		}
		names[c.Name] = true
	}
	move, err := w.plan(w.wiring)
	if err != nil {
		return err
	}
	proxy, err := r.proxy(w, move, image)
	if err != nil {
		return err
	}
	before := manifest.Copy(w.template)
	undo := &record{
		Version: recordVersion, ID: w.id(), Container: w.wiring.Driver.Name,
		Values: map[field]string{}, Choices: w.choices, Shared: w.shared,
	}
	w.moveSocket(move, undo)
	if err := w.addProxy(proxy, proxyVolumes(move), undo); err != nil {
		return err
	}
	wrapped, err := manifest.As[wiring.Pod](manifest.Get(w.template, "spec"))
	if err != nil {
		return err
	}
	if err := w.wiring.Prove(&wrapped, ProxyContainer); err != nil {
		return err
	}
	if err := r.authorize(bundle, w, undo); err != nil {
		return err
	}
	if err := r.addPullSecrets(bundle, w, undo); err != nil {
		return err
	}
	if err := w.mark(undo); err != nil {
		return err
	}
	r.describe(w, move, before, annotatedMode(bundle, w.driver))
	return nil
}

// plan decides how the driver of found leaves its socket. Its error names each flag that is lacking.
func (w *workload) plan(found *wiring.Wiring) (wiring.Move, error) {
	move, moveErr := found.Move(cmp.Or(w.choices.Method, wiring.Auto))
	_, userErr := found.SecurityContext(w.choices.RunAsUser)
	if moveErr != nil && userErr != nil {
		return move, fmt.Errorf("%w. Also, %w", moveErr, userErr)
	}
	return move, cmp.Or(moveErr, userErr)
}

func (w *workload) moveSocket(move wiring.Move, undo *record) {
	driver := w.container(w.wiring.Driver.Name)
	if move.Mount != nil {
		undo.Volume = move.Mount.Name
		renameMount(driver, undo.Volume, privateVolume)
		return
	}
	undo.Socket = path.Base(w.wiring.Socket.Path)
	texts := move.Renamed.Strings()
	for i, node := range stringsOf(driver) {
		if manifest.Text(node) != "" {
			node.Value = *texts[i]
		}
	}
}

func renameMount(container *yaml.Node, from, to string) {
	if mount := named(manifest.Items(container, "volumeMounts"), from); mount != nil {
		name := manifest.Get(mount, "name")
		name.Value = to
		name.Style = cmp.Or(name.Style, manifest.String(to).Style)
	}
}

// stringsOf returns the nodes of wiring.Container.Strings. A variable with no value has nil.
func stringsOf(container *yaml.Node) []*yaml.Node {
	nodes := slices.Concat(manifest.Items(container, "command"), manifest.Items(container, "args"))
	for _, variable := range manifest.Items(container, "env") {
		nodes = append(nodes, manifest.Get(variable, "value"))
	}
	return nodes
}

// addProxy only appends, since overlays patch containers and volumes by index.
func (w *workload) addProxy(proxy *corev1.Container, volumes []corev1.Volume, undo *record) error {
	container, err := manifest.From(proxy)
	if err != nil {
		return err
	}
	list, err := manifest.From(volumes)
	if err != nil {
		return err
	}
	if err := undo.ensure(w.template, initContainersField, yaml.SequenceNode); err != nil {
		return err
	}
	manifest.Append(initContainersField.in(w.template), container)
	manifest.Append(manifest.Get(w.template, "spec", "volumes"), list.Content...)
	return nil
}

// mark sets the label and the annotations. It comes last, since one of them is the record.
func (w *workload) mark(undo *record) error {
	for _, f := range []field{metadataField, labelsField, annotationsField} {
		if err := undo.ensure(w.template, f, yaml.MappingNode); err != nil {
			return err
		}
	}
	manifest.Set(labelsField.in(w.template), v1alpha1.WrappedLabel, manifest.String(roleLabel(w.roles())))
	if w.driver != "" {
		undo.replace(w.template, driverField, manifest.String(w.driver))
	}
	text, err := json.Marshal(undo)
	if err != nil {
		return fmt.Errorf("encode the annotation %s: %w", OriginalAnnotation, err)
	}
	manifest.Set(annotationsField.in(w.template), OriginalAnnotation, manifest.String(string(text)))
	return nil
}

func roleLabel(roles wiring.Roles) string {
	switch {
	case roles.Node && roles.Controller:
		return v1alpha1.WrappedBoth
	case roles.Node:
		return v1alpha1.WrappedNode
	}
	return v1alpha1.WrappedController
}
