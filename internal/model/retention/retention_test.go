package retention_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

func TestVolumeIsKeptForTheLongestTimeThatWasPromised(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	in := func(d time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(d))) }
	for name, c := range map[string]struct {
		note retention.Note
		want time.Duration
	}{
		"the swap's time":         {retention.Note{}, time.Hour},
		"a shorter keep-for":      {retention.Note{For: "1m"}, time.Hour},
		"a longer keep-for":       {retention.Note{For: "3h"}, 3 * time.Hour},
		"another member's time":   {retention.Note{Promised: in(4 * time.Hour)}, 4 * time.Hour},
		"it is kept already":      {retention.Note{Until: in(5 * time.Hour)}, 5 * time.Hour},
		"its earlier time was up": {retention.Note{Until: in(-time.Hour)}, time.Hour},
	} {
		c.note.StartClock(now, time.Hour)
		if got := c.note.Until.Sub(now); got != c.want {
			t.Errorf("%s: it is kept for %s, want %s", name, got, c.want)
		}
	}
}
