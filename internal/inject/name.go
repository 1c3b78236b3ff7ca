package inject

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

func isDriverName(name string) bool {
	return len(name) <= 63 && len(validation.IsDNS1123Subdomain(strings.ToLower(name))) == 0
}

// nameDrivers finds each driver's CSI name where the input shows it. A socket's folder alone is no
// evidence: many drivers call theirs something else.
func nameDrivers(bundle *manifest.Bundle, drivers []*workload, given string) error {
	var declared []string
	for _, o := range bundle.Objects() {
		if o.Kind == "CSIDriver" && isDriverName(o.Name()) && !slices.Contains(declared, o.Name()) {
			declared = append(declared, o.Name())
		}
	}
	shown := map[string]bool{}
	for _, w := range drivers {
		if name := w.wiring.DeclaredName(); isDriverName(name) {
			w.driver = name
		} else if mentioned := w.wiring.Mentions(declared); len(mentioned) == 1 {
			w.driver = mentioned[0]
		}
		if w.driver != "" {
			shown[w.driver] = true
		}
	}
	if given != "" && len(shown) > 1 {
		return fmt.Errorf("--driver-name gives one name, but the input has the drivers %q; inject them one at a time", slices.Sorted(maps.Keys(shown)))
	}
	for _, name := range declared {
		shown[name] = true
	}
	sole := ""
	if len(shown) == 1 && oneDriver(drivers) {
		sole = slices.Collect(maps.Keys(shown))[0]
	}
	for _, w := range drivers {
		own := manifest.Text(driverField.in(w.template))
		if !isDriverName(own) {
			own = ""
		}
		w.driver = cmp.Or(given, own, w.driver, w.choices.DriverName, sole)
		w.choices.DriverName = w.driver
	}
	return nil
}

// oneDriver reports whether the pods are parts of one driver: they run one image, or there is at
// most one of each role.
func oneDriver(drivers []*workload) bool {
	images := map[string]bool{}
	nodes, controllers := 0, 0
	for _, w := range drivers {
		images[w.wiring.Driver.Repository()] = true
		if w.roles().Node {
			nodes++
		}
		if w.roles().Controller {
			controllers++
		}
	}
	return len(images) == 1 || nodes <= 1 && controllers <= 1
}
