package text

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// ParseDuration reads what [time.ParseDuration] does, and also days and weeks, as in 7d.
func ParseDuration(typed string) (time.Duration, error) {
	d, err := str2duration.ParseDuration(typed)
	if err != nil {
		return 0, errors.New("it is not a time such as 90s, 30m, 12h or 7d")
	}
	return d, nil
}

// GoDuration writes d as Go reads it, without the zeros at its end. What is stored takes this form, which every release reads.
func GoDuration(d time.Duration) string {
	written := d.String()
	if strings.HasSuffix(written, "m0s") {
		written = strings.TrimSuffix(written, "0s")
	}
	if strings.HasSuffix(written, "h0m") {
		written = strings.TrimSuffix(written, "0m")
	}
	return written
}

// Duration writes d for people, in days if it is a whole number of them.
func Duration(d time.Duration) string {
	if d > 0 && d%str2duration.Day == 0 {
		return fmt.Sprintf("%dd", d/str2duration.Day)
	}
	return GoDuration(d)
}

// A DurationFlag is a flag's value that [ParseDuration] reads.
type DurationFlag time.Duration

// NewDurationFlag gives target its default, and returns the value that sets it.
func NewDurationFlag(target *time.Duration, initial time.Duration) *DurationFlag {
	*target = initial
	return (*DurationFlag)(target)
}

// Set implements [flag.Value].
func (f *DurationFlag) Set(typed string) error {
	d, err := ParseDuration(typed)
	*f = DurationFlag(d)
	return err
}

// String gives a bare 0 for no time, since help leaves that default out.
func (f *DurationFlag) String() string {
	if *f == 0 {
		return "0"
	}
	return Duration(time.Duration(*f))
}

// Get implements [flag.Getter].
func (f *DurationFlag) Get() any { return time.Duration(*f) }

// Type is what the plugin's help calls the value.
func (*DurationFlag) Type() string { return "duration" }
