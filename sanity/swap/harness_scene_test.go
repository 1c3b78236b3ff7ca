//go:build api && full

package swap

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// The sources that most tests use.
var (
	fromSafe    = v1alpha1.SwapSource{Snapshot: "safe"}
	fromCurrent = v1alpha1.SwapSource{Current: true}
	fromEmpty   = v1alpha1.SwapSource{Empty: true}
)

var eventually = fakenode.Eventually

type scene struct {
	*stage.Scene
	t       *testing.T
	cluster *cluster
}

// newScene has a set that is not created yet, so that the test can change it before it calls run.
func newScene(t *testing.T, driver fakenode.Driver, replicas int32) *scene {
	t.Helper()
	t.Parallel()
	return shared.newScene(t, driver, replicas)
}

func (c *cluster) newScene(t *testing.T, driver fakenode.Driver, replicas int32) *scene {
	t.Helper()
	return &scene{Scene: c.NewScene(t, driver, replicas), t: t, cluster: c}
}

func (s *scene) run() *scene {
	s.t.Helper()
	s.Run(s.DB)
	return s
}
