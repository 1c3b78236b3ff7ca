package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// Method is how a move gets the members' data onto the new volumes.
// +kubebuilder:validation:Enum=Auto;Snapshot;Copy
type Method string

const (
	// Auto is BySnapshot where that can work, and otherwise ByCopy.
	Auto Method = "Auto"
	// BySnapshot has the driver restore a snapshot of the stopped members.
	BySnapshot Method = "Snapshot"
	// ByCopy has movers copy the files, most of them while the members run.
	ByCopy Method = "Copy"
)

// Verification says which files' contents are compared after a copy.
// +kubebuilder:validation:Enum=Changed;Full
type Verification string

const (
	// VerifyChanged compares the files of the final pass.
	VerifyChanged Verification = "Changed"
	// VerifyFull compares every file, while the members are down.
	VerifyFull Verification = "Full"
)

// Size is a number of bytes, as in 10Gi. It stays text, so that a swap reads back as it was written.
// +kubebuilder:validation:MaxLength=24
// +kubebuilder:validation:Pattern=`^[1-9][0-9]*([KMGTP]i|[kMGTP])?$`
type Size string

// Quantity is zero for text that the API server would not have taken.
func (s Size) Quantity() resource.Quantity {
	value, _ := resource.ParseQuantity(string(s))
	return value
}

// CustomSource is a source with choices. It repeats the plain sources, so that a controller which does not know
// the choices finds no source at all, and refuses the swap. A map has entries by the claim's name.
//
// +kubebuilder:validation:XValidation:rule="[has(self.snapshot), has(self.volumeSnapshots), has(self.current) && self.current, has(self.empty) && self.empty].filter(x, x).size() == 1",message="give exactly one of snapshot, volumeSnapshots, current and empty"
// +kubebuilder:validation:XValidation:rule="(has(self.current) && self.current) || !(has(self.method) || has(self.node) || has(self.verify) || has(self.bandwidthLimit))",message="method, node, verify and bandwidthLimit go only with current"
type CustomSource struct {
	// Snapshot is the name of a snapshot of the set, or "latest".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Snapshot string `json:"snapshot,omitempty"`
	// VolumeSnapshots are in the swap's namespace, or in that of cloneOf.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=200
	// +optional
	VolumeSnapshots map[string]string `json:"volumeSnapshots,omitempty"`
	// Current is the members' own data.
	// +optional
	Current bool `json:"current,omitempty"`
	// Empty is no data at all.
	// +optional
	Empty bool `json:"empty,omitempty"`
	// StorageClasses has the classes of the new volumes. A claim with no entry keeps its class.
	// +kubebuilder:validation:MaxProperties=200
	// +optional
	StorageClasses map[string]string `json:"storageClasses,omitempty"`
	// Sizes has the sizes of the new volumes. A claim with no entry keeps its size.
	// +kubebuilder:validation:MaxProperties=200
	// +optional
	Sizes map[string]Size `json:"sizes,omitempty"`
	// Method is Snapshot, Copy, or Auto, which uses a snapshot where that can work. The default is Auto.
	// +optional
	Method Method `json:"method,omitempty"`
	// Node is where a copy reads the present volumes. A hostPath PV with no node affinity needs it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`
	// Verify is Full to compare the contents of every file after a copy. The default, Changed, compares those of the final pass.
	// +optional
	Verify Verification `json:"verify,omitempty"`
	// BandwidthLimit is the bytes per second that a copy may move while the members run.
	// +optional
	BandwidthLimit Size `json:"bandwidthLimit,omitempty"`
}

// Data is the source in one form, whether it is plain or custom. It is zero for Volumes.
func (s SwapSource) Data() CustomSource {
	if s.Custom != nil {
		return *s.Custom
	}
	return CustomSource{Snapshot: s.Snapshot, VolumeSnapshots: s.VolumeSnapshots, Current: s.Current, Empty: s.Empty}
}

// Source is plain unless there is a choice, so that an older controller can run whatever it understands.
func (c CustomSource) Source() SwapSource {
	if c.Reshapes() || !c.ChoosesMethod() || c.Node != "" || c.Verify != "" || c.BandwidthLimit != "" {
		return SwapSource{Custom: &c}
	}
	return SwapSource{Snapshot: c.Snapshot, VolumeSnapshots: c.VolumeSnapshots, Current: c.Current, Empty: c.Empty}
}

// Reshapes tells whether a class or a size is named.
func (c CustomSource) Reshapes() bool { return len(c.StorageClasses)+len(c.Sizes) > 0 }

// ChoosesMethod tells whether the method is left to the controller.
func (c CustomSource) ChoosesMethod() bool { return c.Method == "" || c.Method == Auto }
