// Package gate decides whether a volume or a snapshot may be destroyed or overwritten. Each request
// carries its evidence, and a request without the evidence is refused. The package does no I/O:
// package destroy acts on the answer, and no other code does.
package gate

import "fmt"

// Request is something that could destroy data, with all that is known about it.
type Request interface{ refusal() *Refusal }

// Decide returns nil if the request may go ahead.
func Decide(request Request) *Refusal { return request.refusal() }

// Refusal is the gate's no.
type Refusal struct {
	Reason Cause
	// Message gives the cause, and the way round where there is one.
	Message string
}

// Cause is the kind of a refusal. It is stored on PVs, and list shows it.
type Cause string

// The reasons.
const (
	// Pinned means that an admin has asked to keep the volume for good.
	Pinned Cause = "Pinned"
	// Kept means that the time that was promised has not passed.
	Kept Cause = "Kept"
	// Probation means that a swap ended only a short while ago.
	Probation Cause = "Probation"
	// ClaimLeaving means that the volume's claim is about to be deleted.
	ClaimLeaving Cause = "ClaimLeaving"
	// InUse means that a claim, a member or a swap has the data or wants it.
	InUse Cause = "InUse"
	// MemberNotReady means that the member has not been Ready since the swap, so this may be its last good copy.
	MemberNotReady Cause = "MemberNotReady"
	// HasSnapshots means that a snapshot may be destroyed together with the volume.
	HasSnapshots Cause = "HasSnapshots"
	// SharedStorage means that another volume may have the same disk or folder.
	SharedStorage Cause = "SharedStorage"
	// NotOurs means that csi-ordinal has no right to delete the data.
	NotOurs Cause = "NotOurs"
	// Unprotected means that deleting a claim would delete its volume.
	Unprotected Cause = "Unprotected"
)

func no(reason Cause, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
