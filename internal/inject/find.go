package inject

import (
	"errors"
	"fmt"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
)

const noRegistrar = "looks like a driver's node pod, but is not wrapped, since no sidecar in the input shows which socket kubelet dials"

// findDrivers returns the workloads to wrap, each unwrapped and with its wiring.
func (r *Result) findDrivers(bundle *manifest.Bundle, options Options) ([]*workload, error) {
	var linux []*workload
	skipped := false
	for _, w := range r.workloads {
		if slices.ContainsFunc(options.Skip, w.is) {
			skipped, w.skipped = true, true
			r.warn(w, "is left as it is (--skip)")
			continue
		}
		if err := w.prepare(options); err != nil {
			return nil, w.fail(err)
		}
		switch {
		case w.pod == nil:
		case !w.pod.Windows():
			linux = append(linux, w)
		case w.pod.HasSidecars():
			skipped = true
			r.warn(w, "runs on Windows and is not wrapped; those nodes are unprotected")
		}
	}
	earlier := map[string]bool{}
	for _, w := range r.workloads {
		earlier[w.earlier.ID] = w.earlier.ID != ""
	}
	bundle.RemoveFunc(func(o *manifest.Object) bool { return earlier[injectedFor(o)] })

	for _, w := range linux {
		var err error
		if w.wiring, err = w.findWiring(options); err != nil {
			r.refuse(w, w.withLaterObstacles(err, options))
		}
	}
	linux = slices.DeleteFunc(linux, func(w *workload) bool { return w.refused })
	strays, err := joinSidecars(linux, options)
	if err != nil {
		return nil, err
	}
	for _, w := range strays {
		r.warn(w, "has only sidecars, and their driver is not in the input; inject both together, so that the driver's proxy gets the permissions for their calls")
	}
	for _, w := range r.workloads {
		if w.earlier.ID != "" && !w.hasDriver() && len(r.refusals) == 0 {
			return nil, w.fail(errors.New("it is wrapped, but its sidecars are not in the input; add the workloads that hold them with -f"))
		}
	}
	unregistered := slices.DeleteFunc(slices.Clone(linux), func(w *workload) bool { return w.wiring != nil || !w.pod.ServesKubelet() })
	for _, w := range unregistered {
		r.warn(w, "%s; if it is one, its nodes are unprotected", noRegistrar)
	}
	drivers := slices.DeleteFunc(linux, func(w *workload) bool { return !w.hasDriver() })
	switch {
	case len(drivers) > 0 || skipped || len(r.refusals) > 0:
		return drivers, nil
	case len(strays) > 0:
		return nil, strays[0].fail(errors.New("the input has no CSI driver, only sidecars that dial one; add the driver's own workload with -f"))
	case len(unregistered) > 0:
		return nil, unregistered[0].fail(errors.New("it " + noRegistrar + "; if its registrar is in another workload, add that with -f"))
	}
	return nil, fmt.Errorf("the input has no CSI driver: none of its objects (%d) is a workload with a CSI sidecar; give the driver's DaemonSet or Deployment with -f", len(bundle.Objects()))
}

// findWiring names the driver that an earlier inject chose. Naming it hides its own --csi-address, which may be all that
// showed the socket then. So a pod that is refused is read again as it was the first time, and must give the same driver.
func (w *workload) findWiring(options Options) (*wiring.Wiring, error) {
	found, err := wiring.Find(w.pod, w.hints(options))
	if err == nil || w.earlier.Container == "" {
		return found, err
	}
	first, firstErr := wiring.Find(w.pod, wiring.Hints{Containers: options.DriverContainers, Address: w.choices.Address})
	if firstErr != nil || first == nil || first.Driver == nil || first.Driver.Name != w.earlier.Container {
		return found, err
	}
	return first, nil
}

// withLaterObstacles adds to a refusal of an unclear pod what each choice of its driver would run into next.
func (w *workload) withLaterObstacles(err error, options Options) error {
	unclear, is := errors.AsType[*wiring.UnclearError](err)
	if !is {
		return err
	}
	for _, name := range unclear.Candidates {
		chosen, _ := wiring.Find(w.pod, wiring.Hints{Containers: []string{name}, Address: w.hints(options).Address})
		if chosen == nil || chosen.Driver == nil {
			continue
		}
		if _, later := w.plan(chosen); later != nil {
			err = fmt.Errorf("%w. If it is %q, then also: %w", err, name, later)
		}
	}
	return err
}

func (w *workload) hasDriver() bool { return w.wiring != nil && w.wiring.Driver != nil }

// prepare takes an earlier proxy out and reads the pod.
func (w *workload) prepare(options Options) error {
	if err := w.unwrap(); err != nil {
		return err
	}
	w.choices, w.shared = options.or(w.earlier.Choices), w.earlier.Shared
	if w.container(ProxyContainer) != nil || manifest.Get(w.template, "metadata", "labels", v1alpha1.WrappedLabel) != nil {
		return fmt.Errorf("it has the container %q or the label %s, which inject did not add; take them out, or leave this pod out with --skip", ProxyContainer, v1alpha1.WrappedLabel)
	}
	return w.read()
}

// joinSidecars gives the roles of pods that hold only sidecars to the drivers that they dial through
// the node. It returns those for which it found no driver.
func joinSidecars(all []*workload, options Options) ([]*workload, error) {
	var strays []*workload
	for _, sidecars := range all {
		if sidecars.wiring == nil || sidecars.hasDriver() {
			continue
		}
		host, found := sidecars.wiring.Socket.Host, false
		for _, w := range all {
			if w.wiring == nil {
				var err error
				if w.wiring, err = wiring.Serving(w.pod, host, w.hints(options)); err != nil {
					return nil, w.fail(err)
				}
			}
			if w.hasDriver() && w.wiring.Socket.Host == host {
				w.shared, found = w.shared.With(sidecars.wiring.Roles), true
			}
		}
		if !found {
			strays = append(strays, sidecars)
		}
	}
	return strays, nil
}
