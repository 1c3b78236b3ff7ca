//go:build linux

package rsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// Exit is how one end of rsync has ended.
type Exit struct {
	Code int
	// Messages is the start of what it wrote to stderr.
	Messages string
}

// Partial reports whether rsync ran to its end, but skipped files that vanished, changed or could not be copied.
func (e Exit) Partial() bool { return e.Code == 23 || e.Code == 24 }

// Failure explains a run from both its ends. It is nil if both have succeeded.
func Failure(sender, receiver Exit) error {
	if sender.Code == 0 && receiver.Code == 0 {
		return nil
	}
	messages, cause := receiver.Messages+sender.Messages, moverapi.Broken
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT} {
		if strings.Contains(messages, fmt.Sprintf(" (%d)\n", full)) {
			cause = moverapi.NoRoom
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(messages), "\n")
	return fail.With(cause, "rsync ended with code %d on the sender and %d on the receiver: %q", sender.Code, receiver.Code, first)
}

// process is rsync with all its children.
type process struct {
	*exec.Cmd
	messages head
}

func newProcess(ctx context.Context, folder string, args []string) *process {
	p := &process{Cmd: exec.CommandContext(ctx, "rsync", args...)}
	p.Dir = folder
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"} // RSYNC_* variables and ~/.popt could change what the options mean
	p.Stderr = &p.messages
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.Cancel = func() error { return unix.Kill(-p.Process.Pid, unix.SIGKILL) }
	return p
}

// wait returns once no process of the group can write any more: each of them holds stderr, which Wait reads to its end.
func (p *process) wait(ctx context.Context) Exit {
	// Wait stops watching ctx when rsync itself has ended, and its children may outlive it.
	stop := context.AfterFunc(ctx, func() { _ = p.Cancel() })
	_ = p.Wait() // the exit code says all
	stop()
	// As PID 1, the mover inherits the children that rsync leaves behind.
	for {
		if _, err := unix.Wait4(-p.Process.Pid, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return Exit{p.ProcessState.ExitCode(), p.messages.text.String()}
		}
	}
}

// head keeps the start of what is written to it.
type head struct{ text bytes.Buffer }

func (h *head) Write(data []byte) (int, error) {
	const limit = 16 << 10
	h.text.Write(data[:min(len(data), limit-h.text.Len())])
	return len(data), nil
}

// channel is one direction of rsync's stream. It is a pair of sockets, whose buffers need no privilege to be large.
type channel struct{ ours, theirs *os.File }

func newChannel() (channel, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return channel{}, fmt.Errorf("make a socket for rsync: %w", err)
	}
	for _, end := range ends {
		_ = unix.SetsockoptInt(end, unix.SOL_SOCKET, unix.SO_SNDBUF, 1<<20) // only for speed
	}
	_ = unix.SetNonblock(ends[0], true) // so that Close ends a read; it cannot fail on a new socket
	return channel{os.NewFile(uintptr(ends[0]), "rsync"), os.NewFile(uintptr(ends[1]), "rsync")}, nil
}

func (c channel) close() {
	_ = c.ours.Close()
	_ = c.theirs.Close()
}
