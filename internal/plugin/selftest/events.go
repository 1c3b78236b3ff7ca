package selftest

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

const provisioningFailed = "ProvisioningFailed"

var (
	// driverReasons are those of the Events that quote a driver's errors.
	driverReasons = []string{
		provisioningFailed, "FailedAttachVolume", "FailedMount", "VolumeResizeFailed", "FileSystemResizeFailed", "VolumeFailedDelete",
	}
	// stuckReasons are for a missing Secret, an image that cannot be pulled, and a pod that is not admitted.
	stuckReasons = []string{provisioningFailed, "Failed", "FailedCreate"}
	// unfinished matches the errors of a driver that is slow, busy or down. They are no answer.
	unfinished = regexp.MustCompile(`code = (DeadlineExceeded|Aborted|Canceled|Unavailable) `)
)

// isRefusal tells whether a message quotes a driver's no.
func isRefusal(message string) bool {
	return strings.Contains(message, "rpc error: code = ") && !unfinished.MatchString(message)
}

// isFinal is true of a refusal that is not worth waiting on. The provisioner calls InvalidArgument infeasible, and puts off its next try.
func isFinal(message string) bool {
	return step.Unimplemented(message) || strings.Contains(message, "infeasible error")
}

// lastingFailure is a denial if a driver has gone on refusing for wait, and a [*stuckError] if something else has gone on failing.
// It goes by the Events' own times, so one failure that is followed by a slow success never counts.
func lastingFailure(warnings []corev1.Event, wait time.Duration) error {
	refusals := sift.Only(warnings, func(e corev1.Event) bool { return slices.Contains(driverReasons, e.Reason) && isRefusal(e.Message) })
	if len(refusals) > 0 && (span(refusals) >= wait || isFinal(latest(refusals).Message)) {
		return deny("%s", latest(refusals).Message)
	}
	others := sift.Only(warnings, func(e corev1.Event) bool {
		fromDriver := slices.Contains(driverReasons, e.Reason) && strings.Contains(e.Message, "rpc error: code = ")
		return slices.Contains(stuckReasons, e.Reason) && !fromDriver
	})
	if len(others) > 0 && span(others) >= wait {
		return &stuckError{latest(others).Message}
	}
	return nil
}

// mayBeProvisioning tells from an unbound claim's warnings whether the driver may still make its volume.
// Silence counts only until the claim is overdue, since there may be no provisioner at all.
func mayBeProvisioning(warnings []corev1.Event, overdue bool) bool {
	failures := sift.Only(warnings, func(e corev1.Event) bool { return e.Reason == provisioningFailed })
	if len(failures) == 0 {
		return !overdue
	}
	last := lastSeen(latest(failures)) // in whole seconds, so several Events can have it
	return slices.ContainsFunc(failures, func(e corev1.Event) bool { return lastSeen(e).Equal(last) && unfinished.MatchString(e.Message) })
}

func lastSeen(e corev1.Event) time.Time {
	if e.LastTimestamp.IsZero() {
		return e.EventTime.Time
	}
	return e.LastTimestamp.Time
}

func latest(events []corev1.Event) corev1.Event {
	return slices.MaxFunc(events, func(a, b corev1.Event) int { return lastSeen(a).Compare(lastSeen(b)) })
}

// span is the time from the first of events to the last.
func span(events []corev1.Event) time.Duration {
	firsts := sift.Map(events, func(e corev1.Event) time.Time {
		if e.FirstTimestamp.IsZero() {
			return lastSeen(e)
		}
		return e.FirstTimestamp.Time
	})
	return lastSeen(latest(events)).Sub(slices.MinFunc(firsts, time.Time.Compare))
}
