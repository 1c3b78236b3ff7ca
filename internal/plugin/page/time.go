package page

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Moment is t as a sentence has it.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Age is the time since t, as kubectl writes it.
func Age(t time.Time) string { return duration.HumanDuration(max(0, time.Since(t))) }

// Brief writes d as Go reads it, without the zeros at its end.
func Brief(d time.Duration) string {
	written := d.String()
	if strings.HasSuffix(written, "m0s") {
		written = strings.TrimSuffix(written, "0s")
	}
	if strings.HasSuffix(written, "h0m") {
		written = strings.TrimSuffix(written, "0m")
	}
	return written
}
