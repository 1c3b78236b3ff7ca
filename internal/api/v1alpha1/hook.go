package v1alpha1

// snapshotGroup prefixes what says how a workload is snapshotted. A released proxy refuses to provision for a set
// that has an annotation under Group itself that it does not know.
const snapshotGroup = "snapshot." + Group

// Annotations on a workload that make its snapshots consistent.
const (
	// HookAnnotation is the shell command that keeps the application quiet while its snapshot is cut.
	HookAnnotation = snapshotGroup + "/hook"
	// HookContainerAnnotation names the container in which the hook runs.
	HookContainerAnnotation = snapshotGroup + "/hook-container"
	// HookTimeoutAnnotation is the longest time for which the hook is held.
	HookTimeoutAnnotation = snapshotGroup + "/hook-timeout"
)

// QuiescedAnnotation marks a VolumeSnapshot that was seen to be cut while its hook was held.
const QuiescedAnnotation = snapshotGroup + "/quiesced"

// Quiescence is a value of QuiescedAnnotation.
type Quiescence string

const (
	// QuiescedMember says that the member's claims are of one instant.
	QuiescedMember Quiescence = "member"
	// QuiescedTogether says that all members of the snapshot are.
	QuiescedTogether Quiescence = "together"
)
