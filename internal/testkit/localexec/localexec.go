//go:build unix

// Package localexec stands in for running a command in a container.
package localexec

import (
	"context"
	"io"
	"os/exec"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"
)

// A Container runs commands on this machine. As a container runtime does, it gives each a session of its own,
// and leaves it running when the caller hangs up.
type Container struct {
	// Dir is the commands' working directory.
	Dir string
	// Change, if set, sees each command before it starts.
	Change func(*exec.Cmd)
}

// Exec returns when the command or ctx ends. The command finds the pod's name in $HOSTNAME.
func (c *Container) Exec(ctx context.Context, pod *corev1.Pod, _ string, command []string, streams remotecommand.StreamOptions) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.SysProcAttr = c.Dir, &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(cmd.Environ(), "HOSTNAME="+pod.Name)
	cmd.Stdout, cmd.Stderr = streams.Stdout, streams.Stderr
	if c.Change != nil {
		c.Change(cmd)
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		defer input.Close()
		_, _ = io.Copy(input, streams.Stdin) // the command may have ended
	}()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
