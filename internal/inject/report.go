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

func (r *Result) describe(w *workload, move wiring.Move, before *yaml.Node) {
	r.changes = append(r.changes, change{w, before})
	role := strings.Replace(roleLabel(w.roles()), "both", "node and controller", 1)
	how := "its socket is in a private volume"
	if move.Renamed != nil {
		how = "its socket is renamed"
	}
	if move.Reason != "" {
		how += ", since " + move.Reason
	}
	r.Done = append(r.Done, fmt.Sprintf("%s: wrapped container %q as %s, in %s mode; %s", w, w.wiring.Driver.Name, role, w.mode(), how))
	if w.driver == "" {
		r.warn(w, "does not show its CSI driver's name; add the CSIDriver object to the input, or give --driver-name")
	}
	if kind := owner(w.Object); kind != "" {
		r.warn(w, "is managed by a %s, whose operator may take the proxy out again", manifest.Printable(kind))
	}
	r.advise("The proxy needs the CRDs and roles from: kubectl ordinal manifests --image IMAGE | kubectl apply -f -", restartAdvice)
	if w.mode() == policy.Observe {
		r.advise("In observe mode the guard refuses nothing, unless a mode annotation says enforce.\nWhen kubectl ordinal check is clean, inject again with --mode enforce, or run:\n" +
			"  kubectl annotate --overwrite csidriver " + cmp.Or(w.driver, "NAME") + " " + v1alpha1.ModeAnnotation + "=enforce")
	}
}
