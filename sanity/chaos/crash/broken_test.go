//go:build api

package crash

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// broken has each bug, and the kill that gives Kubernetes the time to act on it.
var broken = []struct {
	bug   process.Bug
	story story
	kill  point
}{
	{
		bug: process.Bug{Name: "claim-deleted-before-retain", Edits: []process.Edit{
			{File: "internal/controller/swap/volumes.go", Old: "err = r.lock(ctx, old, r.meantFor(planned))", New: "_ = old"},
			{File: "internal/controller/swap/switch.go", Old: "if volumes.Bound(claim, pv) {", New: "if false {"},
			{
				File: "internal/controller/swap/switch.go", Old: "if err := r.DeleteClaim(ctx, claim); err != nil {",
				New: `if pv, _ := step.Volume(ctx, r.Client, &r.status.Claims[0].OldVolume); pv != nil {
					defer func() { _ = r.lock(ctx, pv, r.meantFor(&r.status.Claims[0])) }()
				}
				if err := r.DeleteClaim(ctx, claim); err != nil {`,
			},
		}},
		story: restore, kill: point{after: true, write: "PATCH persistentvolumeclaims data-db-0: metadata.finalizers #1"},
	},
	{
		// Only for a kept volume, so that the swap that is to be undone works.
		bug: process.Bug{Name: "policy-restored-before-binding", Edits: []process.Edit{{
			File: "internal/controller/swap/switch.go", Old: "return r.reserve(ctx, c, want(c))",
			New: `if pv, _ := step.Volume(ctx, r.Client, want(c)); r.locked(pv).Kept() {
				if err := lookup.Patch(ctx, r.Client, pv, func() { pv.Spec.PersistentVolumeReclaimPolicy = r.locked(pv).Policy }); err != nil {
					return err
				}
			}
			return r.reserve(ctx, c, want(c))`,
		}}},
		story: undo, kill: point{write: "PATCH persistentvolumes PV1: spec.claimRef #1"},
	},
}

func TestBrokenBuildsLoseWrites(t *testing.T) {
	t.Run("the right build passes the same kills", func(t *testing.T) {
		var runs []*run
		for _, b := range broken {
			runs = append(runs, &run{story: b.story, immediate: true, points: []point{b.kill}})
		}
		wave{program: build(t, process.Bug{}), runs: runs}.play(t)
		for _, r := range runs {
			if !slices.Equal(r.reached, r.points) {
				t.Errorf("%s did not come to %q; its writes are %q", r.story.name, r.points, r.made)
			}
		}
	})
	for _, b := range broken {
		t.Run(b.bug.Name, func(t *testing.T) {
			heard := &witness{}
			wave{program: build(t, b.bug), runs: []*run{{story: b.story, immediate: true, points: []point{b.kill}}}, as: heard.watch}.play(t)
			lost := slices.IndexFunc(heard.failures, func(failure string) bool { return strings.Contains(failure, errLostWrite.Error()) })
			if lost < 0 {
				t.Fatalf("the checks reported %q, want %q", heard.failures, errLostWrite)
			}
			chaos.Report(t, "caught: %s", heard.failures[lost])
		})
	}
}

// witness is a test that is meant to fail. It notes the failures, and does not pass them on.
type witness struct {
	testing.TB
	failures []string
}

func (w *witness) watch(t *testing.T, play func(testing.TB)) {
	w.TB = t
	var playing sync.WaitGroup
	playing.Go(func() { play(w) })
	playing.Wait()
}

func (w *witness) Error(args ...any)                 { w.failures = append(w.failures, fmt.Sprint(args...)) }
func (w *witness) Errorf(format string, args ...any) { w.Error(fmt.Sprintf(format, args...)) }
func (w *witness) Fatalf(format string, args ...any) { w.Fatal(fmt.Sprintf(format, args...)) }

func (w *witness) Fatal(args ...any) {
	w.Error(args...)
	runtime.Goexit()
}
