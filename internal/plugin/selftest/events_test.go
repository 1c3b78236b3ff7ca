package selftest

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyADriversLastingRefusalIsANo(t *testing.T) {
	event := func(reason, message string, first, last int64) corev1.Event {
		return corev1.Event{Reason: reason, Message: message, FirstTimestamp: metav1.Unix(first, 0), LastTimestamp: metav1.Unix(last, 0)}
	}
	rpc := func(code string) string { return "rpc error: code = " + code + " desc = no" }
	const goesOn result = ""
	for name, c := range map[string]struct {
		events []corev1.Event
		want   result
	}{
		"no Events":    {nil, goesOn},
		"a rate limit": {[]corev1.Event{event(provisioningFailed, rpc("PermissionDenied"), 1, 60)}, goesOn},
		"lasting":      {[]corev1.Event{event(provisioningFailed, rpc("NotFound"), 1, 61)}, no},
		"in changing words": {
			[]corev1.Event{event("FailedMount", rpc("Internal"), 1, 1), event("FailedMount", rpc("Internal")+"!", 61, 61)}, no,
		},
		"unimplemented":    {[]corev1.Event{event("VolumeResizeFailed", rpc("Unimplemented"), 1, 1)}, no},
		"infeasible":       {[]corev1.Event{event(provisioningFailed, "an infeasible error. "+rpc("InvalidArgument"), 1, 1)}, no},
		"a slow driver":    {[]corev1.Event{event(provisioningFailed, rpc("DeadlineExceeded"), 1, 600)}, goesOn},
		"a lazy restore":   {[]corev1.Event{event("FailedMount", rpc("Aborted"), 1, 600)}, goesOn},
		"still attached":   {[]corev1.Event{event("VolumeFailedDelete", "is still attached to node", 1, 600)}, goesOn},
		"no node yet":      {[]corev1.Event{event("FailedScheduling", "0/3 nodes are available", 1, 600)}, goesOn},
		"a missing Secret": {[]corev1.Event{event(provisioningFailed, "error getting secret", 1, 61)}, unknown},
		"a missing image":  {[]corev1.Event{event("Failed", "Failed to pull image: "+rpc("NotFound"), 1, 61)}, unknown},
	} {
		got := goesOn
		if err := lastingFailure(c.events, time.Minute); denied(err) {
			got = no
		} else if err != nil {
			got = unknown
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCleanupNeverGivesUpOnAnUnfinishedVolume(t *testing.T) {
	failed := func(code string, at int64) corev1.Event {
		return corev1.Event{Reason: provisioningFailed, Message: "rpc error: code = " + code + " desc = no", LastTimestamp: metav1.Unix(at, 0)}
	}
	for name, c := range map[string]struct {
		events        []corev1.Event
		overdue, want bool
	}{
		"just asked":         {nil, false, true},
		"no provisioner":     {nil, true, false},
		"refused":            {[]corev1.Event{failed("NotFound", 1)}, false, false},
		"slow":               {[]corev1.Event{failed("DeadlineExceeded", 1)}, true, true},
		"refused, then slow": {[]corev1.Event{failed("Internal", 1), failed("DeadlineExceeded", 2)}, true, true},
		"slow, then refused": {[]corev1.Event{failed("DeadlineExceeded", 1), failed("Internal", 2)}, false, false},
		"both in one second": {[]corev1.Event{failed("Internal", 1), failed("Aborted", 1)}, true, true},
	} {
		if got := mayBeProvisioning(c.events, c.overdue); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
