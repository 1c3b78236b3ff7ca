package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// An override is a mode annotation. Its value may be no mode at all.
type override struct {
	object
	value policy.Mode
}

func appendOverride(overrides []override, o object, annotations map[string]string) []override {
	if value, set := annotations[v1alpha1.ModeAnnotation]; set {
		return append(overrides, override{o, policy.Mode(value)})
	}
	return overrides
}

func claimObject(claim *corev1.PersistentVolumeClaim) object {
	return object{"pvc", claim.Namespace, claim.Name}
}

// scopes holds the annotations that bear on claim, or on the driver as a whole if that is nil.
func (d *driver) scopes(claim *corev1.PersistentVolumeClaim) policy.Scopes {
	var scopes policy.Scopes
	if csiDriver := d.csiDrivers[d.name]; csiDriver != nil {
		scopes.Driver = csiDriver.Annotations
	}
	if claim != nil {
		scopes.Claim = claim.Annotations
		if namespace := sift.Named(d.Namespaces, claim.Namespace); namespace != nil {
			scopes.Namespace = namespace.Annotations
		}
	}
	return scopes
}

// modesFor returns the modes that the driver's proxies apply to claim, or by default if that is nil.
func (d *driver) modesFor(claim *corev1.PersistentVolumeClaim) []policy.Mode {
	var modes []policy.Mode
	for _, flag := range d.flagModes() {
		mode, _ := d.scopes(claim).Mode(flag) // a bad annotation is a finding of its own
		modes = append(modes, mode)
	}
	return distinct(modes)
}

func (d *driver) flagModes() []policy.Mode {
	var modes []policy.Mode
	for _, p := range d.proxies {
		modes = append(modes, p.mode())
	}
	return distinct(modes)
}

// exempt tells whether claim, or its namespace, stays in observe mode when the driver is enforced.
func (d *driver) exempt(claim *corev1.PersistentVolumeClaim) bool {
	scopes := d.scopes(claim)
	scopes.Driver = nil
	mode, _ := scopes.Mode(policy.Enforce)
	return mode == policy.Observe
}

// switchedOff tells whether the CSIDriver says observe, which beats every other annotation.
func (d *driver) switchedOff() bool {
	return policy.Mode(d.scopes(nil).Driver[v1alpha1.ModeAnnotation]) == policy.Observe
}

// overrides returns the mode annotations of the driver's claims and of their namespaces.
func (d *driver) overrides() []override {
	var ofNamespaces, ofClaims []override
	seen := map[string]bool{}
	for _, claim := range d.Claims {
		if driverOf(d.volumeOf(claim)) != d.name {
			continue
		}
		if !seen[claim.Namespace] {
			seen[claim.Namespace] = true
			ofNamespaces = appendOverride(ofNamespaces, object{"namespace", "", claim.Namespace}, d.scopes(claim).Namespace)
		}
		ofClaims = appendOverride(ofClaims, claimObject(claim), claim.Annotations)
	}
	return slices.Concat(ofNamespaces, ofClaims)
}

// allOverrides returns every mode annotation in the cluster.
func (c *Cluster) allOverrides() []override {
	var overrides []override
	for _, driver := range c.CSIDrivers {
		overrides = appendOverride(overrides, object{"csidriver", "", driver.Name}, driver.Annotations)
	}
	for _, namespace := range c.Namespaces {
		overrides = appendOverride(overrides, object{"namespace", "", namespace.Name}, namespace.Annotations)
	}
	for _, claim := range c.Claims {
		overrides = appendOverride(overrides, claimObject(claim), claim.Annotations)
	}
	return overrides
}

func (d *driver) modes(s *section) {
	if len(d.proxies) == 0 {
		return
	}
	own := appendOverride(nil, object{"csidriver", "", d.name}, d.scopes(nil).Driver)
	if len(own) > 0 {
		s.fact("Mode", join(d.modesFor(nil))+", by the CSIDriver's annotation; the flag says "+join(d.flagModes()))
	} else {
		s.fact("Mode", join(d.flagModes())+", by the flag")
	}
	if len(d.modesFor(nil)) > 1 {
		s.add(warning, "The proxies differ in mode: "+some(sift.Only(d.proxies, func(p *driverPod) bool { return p.mode() == policy.Observe }))+
			" refuse nothing.")
	}
	overrides := d.overrides()
	for _, mode := range []policy.Mode{policy.Observe, policy.Enforce} {
		if set := sift.Only(overrides, func(o override) bool { return o.value == mode }); len(set) > 0 {
			line := string(mode) + " on " + some(set)
			if d.switchedOff() && mode == policy.Enforce {
				line += ", which observe on the CSIDriver beats"
			}
			s.fact("Override", line)
		}
	}
	for _, o := range slices.Concat(own, overrides) {
		if err := new(policy.Mode).Set(string(o.value)); err != nil {
			s.add(problem, "The annotation "+v1alpha1.ModeAnnotation+" on "+o.String()+` is "`+clip(string(o.value))+`", but `+err.Error()+
				". It counts as enforce. Correct it, or remove it:", o.command("annotate", v1alpha1.ModeAnnotation+"-"))
		}
	}
}
