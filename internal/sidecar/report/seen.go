package report

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// LastSeen is when an Event last happened, whichever of the two Event APIs wrote it.
func LastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}
