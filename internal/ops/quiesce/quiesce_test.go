//go:build linux

package quiesce_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/quiesce"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/localexec"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// wellBehaved has the file "held" for as long as it holds its application.
const wellBehaved = ": >held; echo quiet; cat >/dev/null; rm held"

type container struct {
	localexec.Container
	t       *testing.T
	writers []hook.Writer
}

func newContainer(t *testing.T) *container {
	pod := &corev1.Pod{}
	pod.Name, pod.UID = "db-0", uuid.NewUUID()
	return &container{localexec.Container{Dir: t.TempDir()}, t, []hook.Writer{{Pod: pod, Container: "db"}}}
}

func (c *container) while(script string, timeout time.Duration, cut func(context.Context) error) error {
	return quiesce.While(c.t.Context(), c.Exec, hook.Hook{Command: script, Timeout: timeout}, c.writers, cut)
}

func (c *container) has(file string) bool {
	_, err := os.Stat(filepath.Join(c.Dir, file))
	return err == nil
}

func (c *container) cutsWhileHeld(context.Context) error { return rig.Is("held", c.has("held"), true) }

func neverCuts(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %q", err, phrase)
	}
}

func TestHookIsHeldForTheCutAndNoLonger(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"one line":        wellBehaved,
		"odd text":        "cat >held <<'END'\n  a \\ 'b' $c\n\nEND\ngrep -qxF '  a \\ '\\''b'\\'' $c' held && echo; read -r _; rm held\n",
		"much output":     ": >held; seq 30000; seq 30000 >&2; cat; rm held",
		"our own reports": ": >held; echo ended 1; echo closing >&2; cat; rm held",
		"its time":        `[ "$ORDINAL_HOOK_SECONDS" = 60 ] || exit; ` + wellBehaved,
	} {
		c := newContainer(t)
		if err := c.while(script, time.Minute, c.cutsWhileHeld); err != nil || c.has("held") {
			t.Errorf("%s: got %v, and still held = %t", name, err, c.has("held"))
		}
	}
}

func TestHookThatIsNotHeldThroughoutFailsAndResumes(t *testing.T) {
	t.Parallel()
	cuts := func(context.Context) error { return nil }
	for name, c := range map[string]struct {
		script  string
		timeout time.Duration
		cut     func(context.Context) error
		want    string
	}{
		"fails":             {`printf 'no\033[2J' >&2; exit 3`, time.Minute, cuts, `status 3 before it was released`},
		"has its say":       {`printf 'no\033[2J' >&2; exit 3`, time.Minute, cuts, `(it said: no\x1b[2J)`},
		"does not wait":     {"echo quiet", time.Minute, neverCuts, "status 0 before it was released"},
		"says nothing":      {": >held; cat; rm held", time.Second, cuts, "printed no line within 1s"},
		"hangs at first":    {": >held; sleep 600; echo quiet; cat; rm held", time.Second, cuts, "printed no line within 1s"},
		"hangs in freezing": {"trap 'rm held' EXIT; : >held; sleep 600 || exit", time.Second, cuts, "printed no line within 1s"},
		"fails to resume":   {"echo quiet; cat; false", time.Minute, cuts, "status 1 when it was released"},
		"a slow driver":     {wellBehaved, 6 * time.Second, neverCuts, "reached its time limit of 6s"},
		"a failed cut":      {wellBehaved, time.Minute, func(context.Context) error { return errors.New("no room") }, "no room"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := newContainer(t)
			wantError(t, in.while(c.script, c.timeout, c.cut), c.want)
			rig.OK(t, rig.Is("still held", in.has("held"), false))
		})
	}
}

// stalling passes on all up to the hook's line, and then nothing, without an error.
type stalling struct {
	io.Writer
	stalled bool
}

func (s *stalling) Write(p []byte) (int, error) {
	if s.stalled {
		return len(p), nil
	}
	s.stalled = strings.Contains(string(p), "quiet")
	return s.Writer.Write(p)
}

func TestSilentStreamProvesNothingAndTheHookEndsByItself(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	c.Change = func(cmd *exec.Cmd) { cmd.Stdout = &stalling{Writer: cmd.Stdout} }
	err := c.while(wellBehaved, 6*time.Second, func(context.Context) error {
		rig.Eventually(t, func() error { return rig.Is("held", c.has("held"), false) })
		return nil
	})
	wantError(t, err, "was lost")
	wantError(t, err, "not seen to end in db-0")
}

func TestSlowHookResumesThoughItsOutputHasGone(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	gone, output, err := os.Pipe()
	rig.OK(t, errors.Join(err, gone.Close()))
	defer output.Close()
	c.Change = func(cmd *exec.Cmd) { cmd.Stdout, cmd.Stderr = output, output }
	const script = "set -e; sleep 2; echo quiet; echo more >&2; cat; : >resumed"
	wantError(t, c.while(script, time.Second, neverCuts), "did not start")
	rig.OK(t, rig.Is("resumed", c.has("resumed"), true))
}

func TestInterruptReleasesTheHookAndVoidsALateCut(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	ctx, interrupt := context.WithCancelCause(t.Context())
	defer interrupt(nil)
	err := quiesce.While(ctx, c.Exec, hook.Hook{Command: wellBehaved, Timeout: time.Hour}, c.writers, func(context.Context) error {
		interrupt(errors.New("interrupted"))
		rig.Eventually(t, func() error { return rig.Is("held", c.has("held"), false) })
		return nil
	})
	wantError(t, err, "interrupted")
}

func TestInputThatBreaksVoidsTheSnapshot(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	c.Change = func(cmd *exec.Cmd) { cmd.Args[2] = "head -n 1 | {\n" + cmd.Args[2] + "}" }
	err := c.while(wellBehaved, time.Minute, neverCuts)
	wantError(t, err, "its standard input broke")
}

func TestHookThatIsSlowToResumeFailsButIsLeftToFinish(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	err := c.while(": >held; echo quiet; cat; sleep 16 && rm held", 6*time.Second, c.cutsWhileHeld)
	wantError(t, err, "did not end when its standard input closed")
	rig.Eventually(t, func() error { return rig.Is("held", c.has("held"), false) })
}

func TestDaemonThatAHookStartsDoesNotBlockTheNext(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	rig.OK(t, c.while(wellBehaved+"; : >alive; while [ -e alive ]; do sleep 0.1; done &", time.Minute, c.cutsWhileHeld))
	rig.OK(t, c.while(wellBehaved, time.Minute, c.cutsWhileHeld))
}

func TestSecondHookInAContainerDoesNotStart(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	rig.OK(t, c.while(wellBehaved, time.Minute, func(ctx context.Context) error {
		wantError(t, c.while(wellBehaved, time.Minute, c.cutsWhileHeld), "holds another hook")
		return c.cutsWhileHeld(ctx)
	}))
}

func TestContainerWithoutAShellIsNamed(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	c.Change = func(cmd *exec.Cmd) { cmd.Err = &exec.Error{Name: "sh", Err: exec.ErrNotFound} }
	wantError(t, c.while(wellBehaved, time.Minute, neverCuts), "the container has no sh")
}
