//go:build api

package operate_test

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// restorable is a scene whose member db-0 has the snapshot safe.
func restorable(t *testing.T) scene {
	t.Helper()
	s := newScene(t, 1, "data")
	s.ordinal("snapshot", "db-0", "--name", "safe").succeeds()
	return s
}

func (s scene) restore(flags ...string) *call {
	return s.ordinal(append([]string{"restore", "db-0", "--from", "safe"}, flags...)...)
}

const columns = 50

// onTerminal starts the plugin on a terminal, and returns once it has asked. All that it shows is in the call's stdout.
func (s scene) onTerminal(args ...string) (c *call, keyboard io.Writer) {
	s.t.Helper()
	window, tty, err := pty.Open()
	rig.OK(s.t, err)
	s.t.Cleanup(func() { _, _ = window.Close(), tty.Close() })
	rig.OK(s.t, pty.Setsize(window, &pty.Winsize{Rows: 24, Cols: columns}))
	c, plugin := s.newCall(), s.newCall()
	go func() { plugin.run(s.argv(args), tty, tty, tty); _ = tty.Close() }()
	go func() {
		defer close(c.done)
		_, _ = io.Copy(&c.stdout, window) // it ends with an error once the other side has closed
		<-plugin.done
		c.status = plugin.status
	}()
	return c.shows("Go ahead? [y/N]"), window
}

func TestTerminalIsAskedAndShownOneLineAStep(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	for _, answer := range []string{"\n", "no\n", "yesterday\n", "\x04"} {
		c, keyboard := s.onTerminal("restore", "db-0", "--from", "safe")
		rig.Must(io.WriteString(keyboard, answer))(t)
		<-c.shows("Stops:").shows("nothing was changed").done
		same(t, "status", c.status, 1)
	}
	same(t, "swaps", len(s.swaps()), 0)

	release := s.Hold(fakenode.Provisioning)
	c, keyboard := s.onTerminal("restore", "db-0", "--from", "safe")
	rig.Must(io.WriteString(keyboard, "y\n"))(t)
	c.shows("...\rPreparing") // it is redrawn, and cut to fit
	release()
	<-c.shows("Downtime").done
	same(t, "status", c.status, 0)
	same(t, "lines for Prepare", strings.Count(c.output(), "\n\rPreparing"), 1)
	for drawn := range strings.SplitSeq(c.output(), "\r") {
		if !strings.Contains(drawn, "\n") && strings.HasPrefix(drawn, "Preparing") && len(drawn) >= columns {
			t.Errorf("this would wrap: %q", drawn)
		}
	}
}

func TestDryRunChangesNothingAndItsYAMLCanBeApplied(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	c := s.restore("--dry-run", "-o", "yaml").succeeds("Stops:", "Gets:", "Keeps:", "!Lost", "dry run")
	same(t, "swaps", len(s.swaps()), 0)
	rig.OK(t, shared.Apply(c.stdout.String()))
	same(t, "outcome", new(s.awaitDone()).Outcome().Status, metav1.ConditionTrue)
}

func TestOutputIsTheFinishedSwapAndKeepForReachesTheVolume(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	_, old := s.Bound("data-db-0")
	var printed v1alpha1.VolumeSwap
	rig.OK(t, json.Unmarshal([]byte(s.restore("--yes", "--keep-for", "90m", "-o", "json").succeeds("for 1h30m").stdout.String()), &printed))
	same(t, "step", printed.Status.Step, v1alpha1.StepDone)
	rig.OK(t, s.Get(old.Name, old))
	note := rig.Must(retention.Read(old))(t)
	same(t, "time kept", note.Until.Sub(note.Since.Time).Round(time.Minute), 90*time.Minute)
}

func TestDetachingLetsTheSwapGoOn(t *testing.T) {
	t.Parallel()
	for name, detach := range map[string]func(scene){
		"--wait=false": func(s scene) {
			s.restore("--yes", "--wait=false").succeeds("kubectl get volumeswap db-0-restore-", "!Done")
		},
		"--timeout": func(s scene) { s.restore("--yes", "--timeout", "1s").fails("--timeout has passed", "goes on") },
		"Ctrl-C": func(s scene) {
			c, process := s.shell("kubectl-ordinal restore db-0 --from safe --yes -n " + s.Namespace)
			c.shows("\nPreparing")
			rig.OK(s.t, process.Signal(os.Interrupt))
			c.fails("interrupt", "goes on")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := restorable(t)
			release := s.Hold(fakenode.Provisioning)
			detach(s)
			release()
			same(t, "outcome", new(s.awaitDone()).Outcome().Status, metav1.ConditionTrue)
		})
	}
}

func TestDeadlinePutsEverythingBack(t *testing.T) {
	t.Parallel()
	s := restorable(t)
	old, release := s.pv("data-db-0"), s.Hold(fakenode.Provisioning)
	c := s.restore("--yes", "--deadline", "1s")
	rig.Eventually(t, func() error {
		return rig.Is("given up", c.ended() || strings.Contains(c.output(), "\nPutting everything back"), true)
	})
	release()
	c.fails("failed (Deadline): the deadline of 1s", "!Downtime")
	same(t, "PV", s.pv("data-db-0"), old)
}

func TestMemberThatDoesNotStartFailsWithTheWayBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	old := s.pv("data-db-0")
	s.Corrupt("data-db-1")
	s.TakeSnapshot("bad", "data-db-1", nil)
	c := s.ordinal("restore", "db-0", "--from-snapshot", "bad", "--yes").shows("container app is in CrashLoopBackOff")
	s.kubectl("patch", "volumeswap", s.onlySwap().Name, "--subresource=status", "--type=merge", `--patch={"status":{"deadline":"2020-01-01T00:00:00Z"}}`)
	c.fails("NotReady", "Nothing was rolled back")
	s.paste(c, "--yes").succeeds("Ready again")
	same(t, "PV", s.pv("data-db-0"), old)
}

func TestWaitingOutlastsAControllerRestart(t *testing.T) {
	s := restorable(t)
	release := s.Hold(fakenode.Stopping)
	c := s.restore("--yes").shows("\nStopping")
	stopController()
	release()
	stopController = rig.Must(product.StartController(shared))(t)
	c.succeeds("Downtime")
}
