//go:build linux

package rsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// process is rsync with all its children.
type process struct {
	*exec.Cmd
	stderr stderr
}

func newProcess(ctx context.Context, folder string, args []string) *process {
	p := &process{Cmd: exec.CommandContext(ctx, "rsync", args...)}
	p.Dir = folder
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"} // RSYNC_* variables and ~/.popt could change what the options mean
	p.Stderr = &p.stderr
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
			p.stderr.Code = p.ProcessState.ExitCode()
			return p.stderr.Exit
		}
	}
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
