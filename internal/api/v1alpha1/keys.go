package v1alpha1

// Annotations that users set.
const (
	// InitialSnapshotAnnotation, on a StatefulSet, names the snapshot that its new claims start from.
	InitialSnapshotAnnotation = Group + "/initial-snapshot"
	// ZonesAnnotation, on a StatefulSet, lists the zones that its members take in turn.
	ZonesAnnotation = Group + "/zones"
	// KeepForAnnotation, on a workload, a namespace or a StorageClass, is how long a deleted claim's volume is kept.
	KeepForAnnotation = Group + "/keep-for"
	// ReuseAnnotation, on a StatefulSet or a Deployment, gives a recreated claim its kept volume back.
	ReuseAnnotation = Group + "/reuse"
	// ClaimKeepForAnnotation and ClaimReuseAnnotation are those two on a claim that comes from no claim template.
	// They have a prefix of their own, since a released proxy refuses a claim with an annotation of ours that it does not know.
	ClaimKeepForAnnotation = "claim." + KeepForAnnotation
	ClaimReuseAnnotation   = "claim." + ReuseAnnotation
	// AutoMoveAnnotation, on a StatefulSet, moves a member that its volume's zone keeps from running.
	AutoMoveAnnotation = Group + "/auto-move"
	// AllowNamespaceAnnotation, on a record, names a namespace that may have the volume though it did not come from there.
	AllowNamespaceAnnotation = Group + "/allow-namespace"
	// PurgeAnnotation, on a record, asks to delete the volume now. Its value is the PV's UID.
	PurgeAnnotation = Group + "/purge"
	// ModeAnnotation, on a CSIDriver, a namespace or a claim, overrides the proxy's --mode.
	ModeAnnotation = Group + "/mode"
	// ProfileAnnotation, on a CSIDriver, overrides what is known of the driver, as in "detach-fences=true,max-snapshots=3".
	ProfileAnnotation = Group + "/profile"
	// PinAnnotation, on a PV, keeps its volume for good. Any value but "false" counts.
	PinAnnotation = Group + "/pin"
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
	// SkewAnnotation marks a snapshot of a running member's several claims, which were not captured at one instant.
	SkewAnnotation = Group + "/skew"
	// SeriesAnnotation lets --retain delete a snapshot. Its value is the target, as in sts/db or db-1.
	// A snapshot that somebody named, and took without --retain, has none: a schedule must not delete it.
	SeriesAnnotation = Group + "/series"
	// SwapLabel marks the snapshots and scratch claims that a swap makes for its own use, and the pods that it holds down.
	// Its value is the swap's UID.
	SwapLabel = Group + "/swap"
	// MoverLabel marks the pods and the Secret that a swap creates. Its value is the swap's UID.
	MoverLabel = Group + "/mover"
)

// What marks a driver's pod as wrapped.
const (
	// WrappedLabel is the proxy's role in the pod: one of the three below.
	WrappedLabel      = Group + "/wrapped"
	WrappedNode       = "node"
	WrappedController = "controller"
	WrappedBoth       = "both"

	// DriverAnnotation is the name of the CSI driver in the pod.
	DriverAnnotation = Group + "/driver"
)

// VolumeLabel is, on a record, a hash of the driver's name and the volume's ID.
const VolumeLabel = Group + "/volume"

// KeepAnnotation is, on a PV, the controller's account of why it has changed the PV's reclaim policy, as JSON.
const KeepAnnotation = Group + "/keep"

// UnfinishedCopyAnnotation is, on a PV, the name of the swap that has begun to copy data to it, until that copy is verified.
const UnfinishedCopyAnnotation = Group + "/unfinished-copy"

// What says, on a swap's snapshot, when it is deleted.
const (
	// KeptUntilAnnotation is when its time is up. A snapshot without this annotation is never deleted.
	KeptUntilAnnotation = Group + "/kept-until"
	// AwaitsReadyAnnotation names a member that has not been Ready since the swap. The snapshot stays until it has.
	AwaitsReadyAnnotation = Group + "/awaits-ready"
	// OriginalVolumeAnnotation names the PV that the member was put back on. The snapshot goes once the member is Ready on that PV.
	OriginalVolumeAnnotation = Group + "/original-volume"
)

// ReadForAnnotation is, on a swap's snapshot of a reader claim, the name of the claim whose data the snapshot has.
const ReadForAnnotation = Group + "/read-for"

// SwapFinalizer holds a stopped pod or a deleted claim, so that nothing can replace it, and a swap until it has tidied up.
const SwapFinalizer = Group + "/swap"

// MetricSubsystem starts the name of every metric.
const MetricSubsystem = "csi_ordinal"
