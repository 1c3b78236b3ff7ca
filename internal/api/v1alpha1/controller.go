package v1alpha1

// How the plugin finds the controller.
const (
	// ControllerName is the name of its program and its Lease, and its pods' app.kubernetes.io/name.
	ControllerName = "ordinal-controller"
	// ControllerNamespace is where the shipped manifests put it.
	ControllerNamespace = "csi-ordinal"
)

// The reasons of the timeline entries with which the controller answers PurgeAnnotation.
const (
	Purged       = "Purged"
	PurgeRefused = "PurgeRefused"
)

// Copied is the reason of the timeline entry of a volume that movers have filled.
const Copied = "Copied"
