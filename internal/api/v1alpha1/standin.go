package v1alpha1

// Kubernetes snapshots only a PV with a CSI source. So the snapshot of an in-tree PV is taken from a stand-in claim,
// to which the controller gives a second PV for the same disk.
const (
	// SourceClaimAnnotation is, on a stand-in claim and on the VolumeSnapshot that is taken from it, the real claim's name.
	SourceClaimAnnotation = Group + "/source-claim"
	// ForSnapshotAnnotation is, on a stand-in claim, the VolumeSnapshot that is taken from it.
	ForSnapshotAnnotation = Group + "/for-snapshot"
	// RefusalAnnotation is, on a stand-in claim, why the controller gives it no PV.
	RefusalAnnotation = Group + "/refusal"
	// SecondPVLabel marks a second PV. Its value is "true".
	SecondPVLabel = Group + "/second-pv"
	// SourceFinalizer holds the real claim until the snapshot of its stand-in is ready.
	SourceFinalizer = Group + "/snapshot-source"
)
