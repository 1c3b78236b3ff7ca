package browse

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

var shell = []string{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}

// exec gives the command a terminal only if both input and output are one, since a terminal changes the bytes that pass.
func (b *Browse) exec(ctx context.Context) (status int, err error) {
	s, command := b.session, b.options.Command
	if len(command) == 0 {
		command = shell
	}
	streaming, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	streams := remotecommand.StreamOptions{Stdin: s.In, Stdout: output{s.Out, cancel}, Stderr: s.ErrOut}
	in, typed := page.Terminal(s.In)
	if out, shown := page.Terminal(s.Out); typed && shown {
		cooked, err := term.MakeRaw(in)
		if err != nil {
			return 0, fmt.Errorf("put the terminal into raw mode: %w", err)
		}
		defer func() { _ = term.Restore(in, cooked) }() // it fails only for a terminal that has gone
		streams.Tty, streams.Stderr, streams.TerminalSizeQueue = true, nil, &sizes{fd: out, done: streaming.Done()}
	} else {
		command = attested(command) // on a terminal, Ctrl-C would end the shell around the command
	}
	err = s.Exec(streaming, b.Pod, tools.BrowserContainer, command, streams)
	if cause := context.Cause(streaming); cause != nil {
		return 0, cause
	}
	// The status of a command that was killed with its pod says nothing about the data.
	pod, readErr := lookup.Find[corev1.Pod](ctx, s.API, b.Pod.Namespace, b.Pod.Name)
	if readErr != nil {
		return 0, fmt.Errorf("see whether pod %s outlived the command: %w", b.Pod.Name, readErr)
	}
	if ended := checkAlive(b.Pod.Name, pod); ended != nil {
		return 0, fmt.Errorf("the command was cut short: %w", ended)
	}
	if status, err = exitStatus(err, !streams.Tty); err != nil {
		return 0, fmt.Errorf("run the command in pod %s: %w", b.Pod.Name, err)
	}
	return status, nil
}

// output ends the command when a write fails. The stream would only log that, and a full disk would pass for a whole copy.
type output struct {
	to   io.Writer
	fail context.CancelCauseFunc
}

func (o output) Write(data []byte) (int, error) {
	if _, err := o.to.Write(data); err != nil {
		o.fail(fmt.Errorf("write the command's output: %w", err))
	}
	return len(data), nil
}

// sizes reports a terminal's size, and then each change. It polls, because Windows has no signal for that.
type sizes struct {
	fd   int
	done <-chan struct{}
	last remotecommand.TerminalSize
}

func (s *sizes) Next() *remotecommand.TerminalSize {
	for {
		width, height, err := term.GetSize(s.fd)
		if size := (remotecommand.TerminalSize{Width: uint16(width), Height: uint16(height)}); err == nil && size != s.last {
			s.last = size
			return &size
		}
		select {
		case <-s.done:
			return nil
		case <-time.After(pollEvery):
		}
	}
}
