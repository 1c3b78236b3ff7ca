// Package inject puts the proxy into a CSI driver's manifests, and takes it out again.
package inject

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
)

// The marks that inject leaves, beside the label and the annotation that the API defines.
const (
	// InjectedForLabel is on each binding and service account that inject adds.
	InjectedForLabel = v1alpha1.Group + "/injected-for"
	// ProxyContainer is the name of the proxy's container, and of its program.
	ProxyContainer = "ordinal-proxy"
	// OriginalAnnotation is on a wrapped pod, and holds what Uninject needs.
	OriginalAnnotation = v1alpha1.Group + "/original"
)

// maxRefusals is more pods than one driver has.
const maxRefusals = 5

// Inject wraps every Linux driver pod in bundle. It unwraps first, so it is also the upgrade.
// Its error has a line for each of the first pods that it refuses. After an error, bundle is half edited.
func Inject(bundle *manifest.Bundle, options Options) (*Result, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	result := &Result{}
	readOnly := result.tidyLive(bundle)
	result.workloads = workloads(bundle)
	if err := checkNamed(result.workloads, options); err != nil {
		return nil, err
	}
	drivers, err := result.findDrivers(bundle, options)
	if err == nil {
		err = nameDrivers(bundle, drivers, options.DriverName)
	}
	if err != nil {
		return nil, errors.Join(append(result.refusals, err)...)
	}
	seen := map[string]*workload{}
	for _, w := range drivers {
		if err := result.settleNamespace(w, options); err != nil {
			result.refuse(w, err)
		} else if first := seen[w.id()]; first != nil {
			result.refuse(w, fmt.Errorf("it is also at %s; give only one of the two with -f", first.Source))
		}
		seen[w.id()] = w
		if err := result.wrap(bundle, w, options.Image); err != nil {
			result.refuse(w, err)
		}
		if len(result.refusals) >= maxRefusals || (w.refused && len(result.added) == maxAdded) {
			break
		}
	}
	if len(result.refusals) > 0 {
		return nil, errors.Join(result.refusals...)
	}
	result.warnOfSharedPorts(drivers)
	bundle.RemoveFunc(func(o *manifest.Object) bool { return readOnly[o] || seen[injectedFor(o)] != nil })
	for _, node := range result.added {
		bundle.Append(node)
	}
	return result, nil
}

// checkNamed catches a slip in a flag that would otherwise be passed over.
func checkNamed(all []*workload, options Options) error {
	for _, name := range options.Skip {
		if !slices.ContainsFunc(all, func(w *workload) bool { return w.is(name) }) {
			return fmt.Errorf("--skip %q names no workload in the input", name)
		}
	}
	for _, name := range options.DriverContainers {
		if !slices.ContainsFunc(all, func(w *workload) bool { return w.container(name) != nil }) {
			return fmt.Errorf("--driver-container %q names no container in the input", name)
		}
	}
	return nil
}

// settleNamespace finds where the pod will run, which a binding's subject has to say.
func (r *Result) settleNamespace(w *workload, options Options) error {
	if w.Namespace() != "" {
		w.choices.Namespace = ""
	}
	if w.namespace() == "" {
		if options.DefaultNamespace == nil {
			return errors.New("it names no namespace; give the one that it will run in with --namespace")
		}
		var err error
		if w.choices.Namespace, err = options.DefaultNamespace(); err != nil {
			return fmt.Errorf("it names no namespace; give one with --namespace: %w", err)
		}
		r.warn(w, "names no namespace, so its permissions are for %q; if it will run in another, give that with -n", w.namespace())
	}
	return w.checkNames()
}

func (w *workload) hints(options Options) wiring.Hints {
	hints := wiring.Hints{Containers: options.DriverContainers, Address: w.choices.Address}
	chosen := slices.ContainsFunc(hints.Containers, func(name string) bool { return w.container(name) != nil })
	if !chosen && w.earlier.Container != "" {
		hints.Containers = []string{w.earlier.Container}
	}
	return hints
}

func (w *workload) roles() wiring.Roles {
	return cmp.Or(w.wiring.Roles.With(w.shared), w.wiring.LikelyRoles())
}
