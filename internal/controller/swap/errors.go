package swap

import (
	"fmt"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// The reasons for which a swap fails.
const (
	// ReasonMismatch means that spec.replaces does not name the members' claims as they are.
	ReasonMismatch = "Mismatch"
	// ReasonBusy means that another swap has one of the members or volumes.
	ReasonBusy = "Busy"
	// ReasonSet means that the StatefulSet is missing, or would not bring a member back.
	ReasonSet = "StatefulSet"
	// ReasonClaim means that a claim cannot be replaced.
	ReasonClaim = "Claim"
	// ReasonSource means that a snapshot or volume cannot be used.
	ReasonSource = "Source"
	// ReasonNoSnapshots means that a volume's data cannot be copied.
	ReasonNoSnapshots = "NoSnapshots"
	// ReasonNoNode means that no node can take the pod with its new volumes.
	ReasonNoNode = "NoNode"
	// ReasonNodeDown means that a member's node is not Ready, so that its pod cannot be stopped.
	ReasonNodeDown = "NodeDown"
	// ReasonSharedStorage means that a new volume would share, or may share, its disk or folder with another.
	ReasonSharedStorage = "SharedStorage"
	// ReasonBudget means that a pod cannot be evicted.
	ReasonBudget = "DisruptionBudget"
	// ReasonQuota means that the namespace has no room for a scratch claim or a snapshot.
	ReasonQuota = "Quota"
	// ReasonDriver means that the driver refused, or made something else than was asked.
	ReasonDriver = "Driver"
	// ReasonDeadline means that spec.deadline has passed.
	ReasonDeadline = "Deadline"
	// ReasonCancelled means that the swap or its namespace was deleted.
	ReasonCancelled = "Cancelled"
	// ReasonNotReady means that the volumes were switched, and a pod has not become Ready on them.
	ReasonNotReady = "NotReady"
)

// RefusedError is a failure that trying again will not mend. Its message names the cause and the way out.
type RefusedError struct{ Reason, Message string }

func (e *RefusedError) Error() string { return e.Message }

func refuse(reason, format string, args ...any) error {
	return &RefusedError{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

var finalCode = regexp.MustCompile(`rpc error: code = (InvalidArgument|NotFound|AlreadyExists|PermissionDenied|FailedPrecondition|OutOfRange|Unimplemented|Unauthenticated) `)

// FinalError tells whether a sidecar's message quotes a code that means that retrying will not help.
// Drivers also use such codes for what passes, so it counts only once it has lasted.
func FinalError(message string) bool { return finalCode.MatchString(message) }

// hasLasted tells whether the driver's answer about a claim is final. GCE reports a rate limit as PermissionDenied.
func (r *run) hasLasted(planned *v1alpha1.SwapClaim, message string) bool {
	code := finalCode.FindStringSubmatch(message)
	if code == nil {
		planned.FailingSince = nil
		return false
	}
	if planned.FailingSince == nil {
		planned.FailingSince = new(metav1.NowMicro())
	}
	return code[1] == "Unimplemented" || time.Since(planned.FailingSince.Time) >= r.DriverErrorWait
}
