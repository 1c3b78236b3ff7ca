package v1alpha1

// Annotations that users set.
const (
	// InitialSnapshotAnnotation, on a StatefulSet, names the snapshot that its new claims start from.
	InitialSnapshotAnnotation = Group + "/initial-snapshot"
	// ZonesAnnotation, on a StatefulSet, lists the zones that its members take in turn.
	ZonesAnnotation = Group + "/zones"
	// ModeAnnotation, on a CSIDriver, a namespace or a claim, overrides the proxy's --mode.
	ModeAnnotation = Group + "/mode"
	// SnapshotReachAnnotation, on a VolumeSnapshotClass, says where its snapshots can be restored.
	SnapshotReachAnnotation = Group + "/snapshot-reach"
	// ZonesPerVolumeAnnotation, on a StorageClass, says how many zones one of its disks spans.
	ZonesPerVolumeAnnotation = Group + "/zones-per-volume"
	// TargetZoneAnnotation, on a claim, names the zone for its volume.
	TargetZoneAnnotation = Group + "/target-zone"
	// TargetNodeAnnotation, on a claim, names a node that must be able to reach its volume.
	TargetNodeAnnotation = Group + "/target-node"
)

// What marks a VolumeSnapshot as one member's part of a named snapshot.
const (
	SnapshotLabel = Group + "/snapshot"
	SetLabel      = Group + "/set"
	TemplateLabel = Group + "/template"
	OrdinalLabel  = Group + "/ordinal"
	// OrdinalsAnnotation lists the ordinals that the named snapshot covers, as in "0,1,2".
	OrdinalsAnnotation = Group + "/ordinals"
	// SwapLabel marks a snapshot that a swap took for its own use.
	SwapLabel = Group + "/swap"
)

// What marks a driver's pod as wrapped.
const (
	// WrappedLabel is the proxy's role in the pod: "node", "controller" or "both".
	WrappedLabel = Group + "/wrapped"
	// DriverAnnotation is the name of the CSI driver in the pod.
	DriverAnnotation = Group + "/driver"
)

// VolumeLabel, on a record, is a hash of the driver's name and the volume's ID.
const VolumeLabel = Group + "/volume"
