package page

import (
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Moment is t as a sentence has it.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Age is the time since t, as kubectl writes it.
func Age(t time.Time) string { return duration.HumanDuration(max(0, time.Since(t))) }
