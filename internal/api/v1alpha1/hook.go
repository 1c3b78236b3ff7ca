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
	// TogetherAnnotation, if "true", holds the hooks of all members at once.
	TogetherAnnotation = snapshotGroup + "/together"
)

// SnapshotPrefix begins each annotation that says how a workload is snapshotted.
const SnapshotPrefix = snapshotGroup + "/"

// What marks the parts of a snapshot that is taken under a hook.
const (
	// UnconfirmedLabel stands in place of SnapshotLabel until the hook is known to have been held for the whole cut.
	// Until then SwapLabel is NoSwap, since that label hides a VolumeSnapshot from a released proxy's "latest".
	UnconfirmedLabel = snapshotGroup + "/unconfirmed"
	// NoSwap is a value of SwapLabel that is no swap's UID.
	NoSwap = "none"
	// RunAnnotation has one value on all VolumeSnapshots that one command has created.
	RunAnnotation = snapshotGroup + "/run"
	// ConfirmWithinAnnotation is the time from a VolumeSnapshot's creation after which its command no longer confirms it.
	ConfirmWithinAnnotation = snapshotGroup + "/confirm-within"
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
