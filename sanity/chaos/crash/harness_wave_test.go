//go:build api

package crash

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// wave plays runs side by side under one controller. The gate freezes each at its next point, so
// that for each the controller has died at just that write. One kill -9 then serves them all.
type wave struct {
	program string
	runs    []*run
	// as, if set, gives a run something else to report to than its test.
	as func(t *testing.T, play func(testing.TB))
}

// play returns how often the controller was killed.
func (w wave) play(t *testing.T) (kills int) {
	t.Helper()
	c := startController(t, w.program)
	defer c.finish()
	var playing sync.WaitGroup
	defer playing.Wait()
	over := make(chan struct{})
	defer close(over)
	for _, r := range w.runs {
		playing.Go(func() {
			defer r.told.Store(true)
			t.Run(r.story.name, func(t *testing.T) {
				play := func(t testing.TB) { r.play(t, c, func() { r.told.Store(true); <-over }) }
				if w.as == nil {
					play(t)
				} else {
					w.as(t, play)
				}
			})
		})
	}
	for ; ; kills++ {
		frozen := w.awaitStandstill(t, c)
		if len(frozen) == 0 {
			return kills
		}
		c.kill()
		fakenode.Eventually(t, func() error {
			var pvs corev1.PersistentVolumeList
			rig.OK(t, cluster.API.List(t.Context(), &pvs))
			for _, r := range frozen {
				if err := r.settled(t.Context(), pvs.Items); err != nil {
					return err
				}
			}
			return nil
		})
		for _, r := range frozen {
			r.thaw()
		}
		c.start()
	}
}

// awaitStandstill waits until each run is frozen or told, so no run is helped by a restart that it did not ask for.
// If none is frozen it also waits until the controller is idle, since its last writes are points too.
func (w wave) awaitStandstill(t *testing.T, c *controller) (frozen []*run) {
	t.Helper()
	fakenode.Eventually(t, func() error {
		for _, r := range w.runs {
			if !r.told.Load() && !r.isFrozen() {
				return fmt.Errorf("a run of %s has come neither to its end nor to one of %q", r.story.name, r.points)
			}
		}
		var err error
		if !slices.ContainsFunc(w.runs, (*run).isFrozen) {
			err = c.idle()
		}
		frozen = slices.DeleteFunc(slices.Clone(w.runs), func(r *run) bool { return !r.isFrozen() })
		return err
	})
	return frozen
}
