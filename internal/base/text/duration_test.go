package text_test

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

func TestDurationsAreReadAsPeopleTypeThem(t *testing.T) {
	for _, c := range []struct{ typed, shown, stored string }{
		{"7d", "7d", "168h"}, {"1w", "7d", "168h"}, {"168h", "7d", "168h"}, {"1.5d", "36h", "36h"},
		{"1d12h30m", "36h30m", "36h30m"}, {"90s", "1m30s", "1m30s"}, {"250ms", "250ms", "250ms"}, {"0", "0s", "0s"},
	} {
		d, err := text.ParseDuration(c.typed)
		if err != nil || text.Duration(d) != c.shown || text.GoDuration(d) != c.stored {
			t.Errorf("%s is shown as %s and stored as %s (%v), want %s and %s", c.typed, text.Duration(d), text.GoDuration(d), err, c.shown, c.stored)
		}
	}
	for _, typed := range []string{"", "7", "d", "7 days", "1y", "99999999d"} {
		if d, err := text.ParseDuration(typed); err == nil {
			t.Errorf("%q is read as %s, want an error", typed, d)
		}
	}
}
