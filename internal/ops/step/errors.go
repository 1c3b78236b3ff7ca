// Package step has what all steps and checks of a swap share: how they refuse or wait, and how they read its volumes.
package step

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
)

// RefusedError is a failure that trying again will not mend. Its reason is one of a swap's. Store its Error, not its
// Message, which leaves out the remedies.
type RefusedError = advice.Error

// Refuse returns a [*RefusedError].
func Refuse(reason, format string, args ...any) error {
	return &RefusedError{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// RefuseWith is [Refuse] for a message that leads up to remedy.
func RefuseWith(remedy advice.Command, reason, format string, args ...any) error {
	return &RefusedError{Reason: reason, Message: fmt.Sprintf(format, args...), Remedies: []advice.Command{remedy}}
}

// NoSuchVolume refuses a PV that the user has named.
func NoSuchVolume(name string) error {
	return Refuse(reasons.Source, "PV %q does not exist. Give a PV's name and not a volume ID, as in the column PV of list --kept -o wide. "+
		"If that list does not have a volume that was kept, it has expired", name)
}

// WaitingError says what a step is waiting for.
type WaitingError struct {
	Message string
	// Over, if set, tells without an API request whether the wait may have ended. It only chooses
	// when the step is tried again: the step itself reads live.
	Over func(context.Context) bool
}

func (e *WaitingError) Error() string { return e.Message }

// Waiting takes what is waited for, as in "claim a to go".
func Waiting(format string, args ...any) *WaitingError {
	return &WaitingError{Message: "waiting for " + fmt.Sprintf(format, args...)}
}

// Until sets Over.
func (e *WaitingError) Until(over func(context.Context) bool) error {
	e.Over = over
	return e
}

var finalCode = regexp.MustCompile(`rpc error: code = (InvalidArgument|NotFound|AlreadyExists|PermissionDenied|FailedPrecondition|OutOfRange|Unimplemented|Unauthenticated) `)

// FinalError tells whether a sidecar's message quotes a code that means that retrying will not help.
// Drivers also use such codes for what passes, so it counts only once it has lasted.
func FinalError(message string) bool { return finalCode.MatchString(message) }

// Refused tells whether err is a [*RefusedError].
func Refused(err error) bool {
	_, is := errors.AsType[*RefusedError](err)
	return is
}

// Waits tells whether err is a [*WaitingError].
func Waits(err error) bool {
	_, is := errors.AsType[*WaitingError](err)
	return is
}

// Unimplemented tells whether a sidecar's message says that the driver lacks the call. That never passes.
func Unimplemented(message string) bool { return strings.Contains(message, "code = Unimplemented ") }
