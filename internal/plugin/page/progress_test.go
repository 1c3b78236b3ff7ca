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

func TestLogGetsFiguresNowAndThenAndAtTheEndOfTheirStep(t *testing.T) {
	var log strings.Builder
	now := time.Now()
	p := page.Progress{Out: &log, Now: func() time.Time { return now }}
	p.Show("Copying", "")
	for _, shown := range []struct {
		after   time.Duration
		figures string
	}{
		{0, "1 file"}, {14 * time.Second, "2 files"}, {time.Second, "3 files"}, {time.Minute, "3 files"}, {0, "4 files"}, {time.Second, "5 files"},
	} {
		now = now.Add(shown.after)
		p.Figures(shown.figures)
	}
	p.Show("Starting", "")
	now = now.Add(20 * time.Second)
	p.Draw()
	p.End()
	if want := "Copying...\n  1 file\n  3 files\n  4 files\n  5 files\n  took 1m16s\nStarting... 20s\n"; log.String() != want {
		t.Errorf("got:\n%swant:\n%s", log.String(), want)
	}
}
