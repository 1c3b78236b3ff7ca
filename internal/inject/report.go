package inject

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

const restartAdvice = "Applying this restarts the driver's pods, which can break FUSE mounts that they hold."

// A Report tells the user what was done.
type Report struct {
	Done     []string
	Warnings []string
	Advice   []string
}

// A Result is what Inject did.
type Result struct {
	Report

	workloads []*workload
	changes   []change
	added     []*yaml.Node
	refusals  []error
}

// refuse lets the other workloads be looked at too, so that one run names every flag that is needed.
func (r *Result) refuse(w *workload, err error) {
	w.refused, r.refusals = true, append(r.refusals, w.fail(err))
}

type change struct {
	*workload
	before *yaml.Node // the template
}

func (r *Report) String() string {
	var out strings.Builder
	for _, line := range r.Done {
		fmt.Fprintln(&out, line)
	}
	for _, line := range r.Warnings {
		fmt.Fprintln(&out, "Warning:", line)
	}
	for _, line := range r.Advice {
		fmt.Fprintln(&out, line)
	}
	return out.String()
}

func (r *Report) warn(w *workload, format string, args ...any) {
	r.Warnings = append(r.Warnings, w.String()+" "+fmt.Sprintf(format, args...))
}

func (r *Report) advise(lines ...string) {
	for _, line := range lines {
		if !slices.Contains(r.Advice, line) {
			r.Advice = append(r.Advice, line)
		}
	}
}

// annotatedMode is the mode that a CSIDriver in the input sets, which overrides the proxy's flag. It is empty if none does.
func annotatedMode(bundle *manifest.Bundle, driver string) policy.Mode {
	for _, o := range bundle.Objects() {
		if value := manifest.Text(o.Node, "metadata", "annotations", v1alpha1.ModeAnnotation); o.Kind == "CSIDriver" && o.Name() == driver && value != "" {
			mode, _ := policy.Scopes{Driver: policy.Annotations{v1alpha1.ModeAnnotation: value}}.Mode(policy.Enforce) // a slip counts as enforce
			return mode
		}
	}
	return ""
}

// describe names the proxy's flag, and no mode: the cluster may have annotations that the input does not show.
func (r *Result) describe(w *workload, move wiring.Move, before *yaml.Node, annotated policy.Mode) {
	r.changes = append(r.changes, change{w, before})
	role := strings.Replace(roleLabel(w.roles()), "both", "node and controller", 1)
	how := "its socket is in a private volume"
	if move.Renamed != nil {
		how = "its socket is renamed"
	}
	if move.Reason != "" {
		how += ", since " + move.Reason
	}
	mode := "--mode=" + string(w.mode())
	if annotated != "" && annotated != w.mode() {
		mode += ", which the CSIDriver's annotation overrides with " + string(annotated)
	}
	r.Done = append(r.Done, fmt.Sprintf("%s: wrapped container %q as %s, with %s; %s", w, w.wiring.Driver.Name, role, mode, how))
	if w.driver == "" {
		r.warn(w, "does not show its CSI driver's name; add the CSIDriver object to the input, or give --driver-name")
	}
	if kind := owner(w.Object); kind != "" {
		r.warn(w, "is managed by a %s, whose operator may take the proxy out again", manifest.Printable(kind))
	}
	r.advise("If csi-ordinal is not installed yet, first run: kubectl ordinal manifests --image IMAGE | kubectl apply -f -", restartAdvice)
	if cmp.Or(annotated, w.mode()) == policy.Observe {
		r.advise("A mode annotation in the cluster overrides the flag, and kubectl ordinal check shows the mode in force.\n" +
			"In observe mode the guard refuses nothing. To enforce, once check is clean, run:\n" +
			"  kubectl annotate --overwrite csidriver " + cmp.Or(w.driver, "NAME") + " " + v1alpha1.ModeAnnotation + "=enforce")
	}
}
