// Package reasons names the reasons of Events, and those for which a swap fails.
package reasons

// Reason is an Event's reason, and the reason label of a metric.
type Reason string

// The guard's reasons.
const (
	// VolumeHeld means that a call waits, or was refused, because another node is the holder.
	VolumeHeld Reason = "VolumeHeld"
	// WouldRefuse means that observe mode let through what enforce mode refuses.
	WouldRefuse Reason = "WouldRefuse"
	// DeleteRefused means that a held volume was not deleted.
	DeleteRefused Reason = "DeleteRefused"
	// SecondMount means that a volume is mounted on a node that is not its holder.
	SecondMount Reason = "SecondMount"
	// SweepOff means that a proxy cannot see its node's mounts, and so frees nothing by itself.
	SweepOff Reason = "SweepOff"
	// LedgerUnreachable means that the ledger or the cluster could not be read or written.
	LedgerUnreachable Reason = "LedgerUnreachable"
)

// The rewrite's reasons.
const (
	// CreateRefused means that an annotation cannot be read or met.
	CreateRefused Reason = "CreateRefused"
	// Restoring means that a snapshot was put into the request.
	Restoring Reason = "Restoring"
	// StartingEmpty means that initial-snapshot allows this claim to start empty.
	StartingEmpty Reason = "StartingEmpty"
	// Placed means that the request's topology was changed.
	Placed Reason = "Placed"
	// WouldPlace means that observe mode left a topology that enforce mode changes.
	WouldPlace Reason = "WouldPlace"
	// ClaimsApart means that an annotation sends a claim away from its member's other claims.
	ClaimsApart Reason = "ClaimsApart"
	// WrongTopology means that the driver made the volume elsewhere than asked.
	WrongTopology Reason = "WrongTopology"
)

// The controller's reasons.
const (
	// HoldEnded means that the controller took a hold away from its holder.
	HoldEnded Reason = "HoldEnded"
	// BadAnnotation means that one of our annotations cannot be read, or will not do what it says.
	BadAnnotation Reason = "BadAnnotation"
	// DriverNotWrapped means that a StatefulSet asks for what only a proxy or the populator does, and has neither.
	DriverNotWrapped Reason = "DriverNotWrapped"
)

// The populator's reasons. It has the rewrite's too.
const (
	// ScratchFailed means that a claim's scratch claim could not be created, or got no volume that the claim can have.
	ScratchFailed Reason = "ScratchFailed"
	// NotPopulated means that a claim which asks for the populator was bound to another volume first.
	NotPopulated Reason = "NotPopulated"
)

// The reasons of swap and keep.
const (
	// Swapped means that a swap has succeeded.
	Swapped Reason = "Swapped"
	// SwapFailed means that a swap has ended without success.
	SwapFailed Reason = "SwapFailed"
	// AutoMove means that auto-move has started a swap, or has tried once and will not again.
	AutoMove Reason = "AutoMove"
	// Reused means that a recreated claim is given its kept volume.
	Reused Reason = "Reused"
	// ReuseRefused means that a claim's kept volume does not fit it, or is not its namespace's.
	ReuseRefused Reason = "ReuseRefused"
	// ExpiryBlocked means that a kept volume's time is up, and that something wants it, or deleting it could destroy other data.
	ExpiryBlocked Reason = "ExpiryBlocked"
)
