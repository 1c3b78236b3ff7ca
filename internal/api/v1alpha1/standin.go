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
	// SourceFinalizer holds the real claim until the snapshot of its stand-in is ready.
	SourceFinalizer = Group + "/snapshot-source"
)

// What marks a second PV, whose disk belongs to another PV.
const (
	// SecondPVLabel says what the second PV is for.
	SecondPVLabel = Group + "/second-pv"
	// SecondForSnapshot is the label's value on the PV of a stand-in claim.
	SecondForSnapshot = "snapshot"
	// SecondForHandover is its value while a swap replaces a new volume's PV: first on the replacement, and then on the replaced PV.
	SecondForHandover = "handover"
	// NoProvisioner is what a second PV names as its provisioner. A driver's provisioner takes a PV that names none for its own.
	NoProvisioner = "nobody." + Group
)
