// Package process runs the project's programs for the demo and for black-box tests.
package process

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
)

// patience bounds a start and a stop. It is far more than either takes on a busy machine.
const patience = time.Minute

// Process is a running program.
type Process struct {
	name   string
	cmd    *exec.Cmd
	output lockedBuffer
	exited chan struct{}
	err    error // how it ended; read it only after exited is closed

	metrics atomic.Pointer[string] // the address, once it has been found in the output
}

// Launch runs program until Stop or Kill, or on Linux until its parent dies. It does not wait for it to be ready.
func Launch(program string, args ...string) (*Process, error) {
	p := &Process{name: filepath.Base(program), cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = &p.output, &p.output, Environment()
	err := spawn.Start(p.cmd, func(err error) {
		p.err = err
		close(p.exited)
	})
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	return p, nil
}

// Start is [Launch] that returns once program accepts connections on the file socket. ctx bounds only that wait.
func Start(ctx context.Context, socket, program string, args ...string) (*Process, error) {
	p, err := Launch(program, args...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", socket); err == nil {
			_ = conn.Close()
			return p, nil
		}
		select {
		case <-p.exited:
			return nil, fmt.Errorf("%s ended before it listened (%s): %s", p.name, p.cmd.ProcessState, p.Output())
		case <-ctx.Done():
			p.Kill()
			return nil, fmt.Errorf("wait for %s to listen: %w: %s", p.name, ctx.Err(), p.Output())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Environment is this process's own, but spares a program that has the race detector its idle
// second at exit. A GORACE that is set already wins.
func Environment() []string { return append([]string{"GORACE=atexit_sleep_ms=0"}, os.Environ()...) }

// Stop asks the program to end and waits for that. It returns an error with the program's output
// unless the exit is clean, so a crash or a data race is never missed.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	if p.err != nil {
		return fmt.Errorf("stop %s: %w: %s", p.name, p.err, p.Output())
	}
	return nil
}

// Kill ends the program as kill -9 does, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// Signal sends sig, such as SIGSTOP to freeze the program.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// PID is the program's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is what the program has written so far, to either stream.
func (p *Process) Output() string { return strings.TrimSpace(p.output.String()) }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(text)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
