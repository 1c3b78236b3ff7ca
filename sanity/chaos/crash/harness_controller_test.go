//go:build api

package crash

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// controller is the real program, under the shipped role and behind the gate.
type controller struct {
	t       *testing.T
	program string

	mu      sync.Mutex
	running *process.Process
	// shared is how much of its log the cluster has been given.
	shared int
}

func build(t *testing.T, bug process.Bug) string {
	t.Helper()
	return rig.Must(builder.BuildWith(t.Context(), "cmd/ordinal-controller", bug))(t)
}

// startController's caller must call finish, once its scenes' tests have ended.
func startController(t *testing.T, program string) *controller {
	t.Helper()
	c := &controller{t: t, program: program}
	c.start()
	return c
}

func (c *controller) start() {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shared, c.running = 0, rig.Must(process.Launch(c.program,
		"--kubeconfig="+cluster.ControllerKubeconfig(), "--http-endpoint=127.0.0.1:0", "--swap-poll=200ms", "--recheck-interval=1s",
		"--probation=0", "--driver-error-wait=2s", "--max-stopped=100"))(c.t)
}

// kill is kill -9.
func (c *controller) kill() {
	c.t.Helper()
	c.running.Kill()
	c.shareLog()
	if log := c.running.Output(); strings.Contains(log, "panic") {
		c.t.Errorf("the controller panicked:\n%s", log)
	}
}

// finish kills the controller, and removes what its scenes have made.
func (c *controller) finish() {
	c.t.Helper()
	c.kill()
	if err := cluster.Clear(context.Background(), &v1alpha1.VolumeSwapList{}, &v1alpha1.VolumeRecordList{}); err != nil {
		c.t.Error(err)
	}
}

// shareLog lets a scene that fails print what the controller has said of it.
func (c *controller) shareLog() {
	c.mu.Lock()
	defer c.mu.Unlock()
	log := c.running.Output()
	cluster.Logged(strings.Split(log[c.shared:], "\n")...)
	c.shared = len(log)
}

var busy = regexp.MustCompile(`(?m)^(workqueue_depth|controller_runtime_active_workers)\{.*\} [1-9].*`)

// idle returns nil if the controller has looked at all that it found at its start, and has nothing more to do now.
func (c *controller) idle() error {
	log := c.running.Output()
	for _, part := range []string{"swaps", "keep", "records", "populator"} {
		if !strings.Contains(log, fmt.Sprintf(`"Starting workers" controller=%q`, part)) {
			return fmt.Errorf("%s has not started:\n%s", part, log)
		}
	}
	metrics, err := c.running.Metrics(c.t.Context())
	return errors.Join(err,
		rig.Is("whether there is a work queue", strings.Contains(metrics, "\nworkqueue_depth{"), true),
		rig.Is("work", busy.FindString(metrics), ""))
}
