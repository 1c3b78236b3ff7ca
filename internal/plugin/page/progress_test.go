package page_test

import (
	"strings"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

func TestLogNamesEachStepOnceWithItsTimeAndOnlyWaitsThatLast(t *testing.T) {
	var log strings.Builder
	now := time.Now()
	p := page.Progress{Out: &log, Now: func() time.Time { return now }}
	for _, shown := range []struct {
		step, wait string
		lasts      time.Duration
	}{
		{"Stopping", "", 100 * time.Millisecond}, {"Stopping", "waiting for the pod", time.Second},
		{"Starting", "it is Pending", 3 * time.Second}, {"Starting", "it crashes", 3 * time.Second}, {"Starting", "it is Pending", 3 * time.Second},
	} {
		p.Show(shown.step, shown.wait)
		now = now.Add(shown.lasts)
		p.Draw()
	}
	p.End()
	if want := "Stopping... 1.1s\nStarting...\n  it is Pending\n  it crashes\n  took 9s\n"; log.String() != want {
		t.Errorf("got:\n%swant:\n%s", log.String(), want)
	}
}
