//go:build linux

package mover_test

import (
	"bytes"
	"context"
	"flag"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover"
)

const patience = 3 * time.Minute

var key = []byte("thirty-two bytes, for tests only")

// swap is one volume called data, and the movers that copy it.
type swap struct {
	t                      testing.TB
	folder, source, target string
	// user is who the movers run as. If it is nil and the test is root, they have only the controller's capabilities.
	user *syscall.Credential
	// path is the movers' PATH.
	path string
	// cloneFlags give the movers namespaces of their own.
	cloneFlags       uintptr
	sender, receiver *process
	round            int32
}

func newSwap(t testing.TB) *swap {
	needRsync(t)
	folder, err := os.MkdirTemp("", "mover") // other users cannot enter t.TempDir
	ok(t, err)
	t.Cleanup(func() { shell(t, folder, `chmod -R u+rwX .; rm -rf "$PWD"`) })
	s := &swap{t: t, folder: folder, source: folder + "/source", target: folder + "/target", path: os.Getenv("PATH")}
	shell(t, folder, "chmod 755 .; mkdir source target")
	ok(t, os.WriteFile(folder+"/key", key, 0o644))
	return s
}

// start runs a sender and a receiver.
func (s *swap) start() *swap {
	s.sender, s.receiver = s.spawn("--source=data="+s.source), s.spawn("--target=data="+s.target)
	return s
}

// startInProcess runs one mover inside the test, as both sender and receiver.
func (s *swap) startInProcess(args ...string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ok(s.t, err)
	program, flags := &mover.Program{Listener: listener}, flag.NewFlagSet("", flag.ContinueOnError)
	program.Register(flags)
	ok(s.t, command.Parse(flags, append(args, "--key="+s.folder+"/key")))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- program.Run(ctx) }()
	s.t.Cleanup(func() {
		cancel()
		ok(s.t, <-ended)
	})
	s.sender, s.receiver = &process{address: listener.Addr().String()}, &process{}
}

type process struct {
	*exec.Cmd
	address string
	log     bytes.Buffer
	// stop sends a signal and returns the exit code.
	stop func(os.Signal) int
}

func (s *swap) spawn(args ...string) *process { return s.spawnAt("127.0.0.1:0", args...) }

func (s *swap) spawnAt(address string, args ...string) *process {
	listener, err := net.Listen("tcp", address)
	ok(s.t, err)
	defer listener.Close()
	socket, err := listener.(*net.TCPListener).File()
	ok(s.t, err)
	defer socket.Close()
	role := "serve"
	if isRoot() && s.user == nil {
		role = "confine"
	}
	p := &process{Cmd: exec.Command("/proc/self/exe", append(args, "-v=1", "--key="+s.folder+"/key")...), address: listener.Addr().String()}
	p.Env = []string{roleVariable + "=" + role, "PATH=" + s.path, "GORACE=atexit_sleep_ms=0"}
	p.Dir, p.ExtraFiles, p.Stderr = s.folder, []*os.File{socket}, &p.log
	p.SysProcAttr = &syscall.SysProcAttr{Credential: s.user, Cloneflags: s.cloneFlags}
	ok(s.t, p.Start())
	wait := sync.OnceFunc(func() { _ = p.Wait() })
	p.stop = func(signal os.Signal) int {
		_ = p.Process.Signal(signal)
		wait()
		return p.ProcessState.ExitCode()
	}
	s.t.Cleanup(func() {
		if p.stop(syscall.SIGTERM) > 0 || s.t.Failed() {
			s.t.Errorf("the mover %q ended with %v:\n%s", args, p.ProcessState, &p.log)
		}
	})
	return p
}

// job returns a job that the sender has not seen.
func (s *swap) job(task moverapi.Task) moverapi.Job {
	s.round++
	return moverapi.Job{Task: task, Round: s.round, Receiver: s.receiver.address}
}

func (s *swap) client() *moverapi.Client {
	client, err := moverapi.NewClient(key)
	ok(s.t, err)
	return client
}

// until sends job until its status is as wanted.
func (s *swap) until(job moverapi.Job, wanted func(moverapi.Status) bool) (status moverapi.Status) {
	s.t.Helper()
	eventually(s.t, "the job's status", func() bool {
		var err error
		status, err = s.client().Do(s.t.Context(), s.sender.address, job)
		return err == nil && wanted(status)
	})
	return status
}

// result waits until job is no longer Working.
func (s *swap) result(job moverapi.Job) (status moverapi.Status) {
	s.t.Helper()
	eventually(s.t, "the job's end", func() bool {
		var err error
		status, err = s.client().Wait(s.t.Context(), s.sender.address, job)
		return err == nil && status.State != moverapi.Working
	})
	return status
}

func (s *swap) succeed(job moverapi.Job) moverapi.Progress {
	s.t.Helper()
	status := s.result(job)
	if status.State != moverapi.Done {
		s.t.Fatalf("%s: %s: %v", job.Task, status.Failure.Cause, status.Failure)
	}
	return status.Progress
}

func (s *swap) run(task moverapi.Task) moverapi.Progress {
	s.t.Helper()
	return s.succeed(s.job(task))
}

// warm makes warm passes, and then keeps the sender from making more while the test changes the volumes.
func (s *swap) warm() moverapi.Progress {
	s.t.Helper()
	progress := s.run(moverapi.Warm)
	s.result(s.job("Rest")) // a task that fails at once
	return progress
}

// refuse wants job to fail, and returns the volume that the failure is about.
func (s *swap) refuse(job moverapi.Job, cause moverapi.Cause, message string) string {
	s.t.Helper()
	failure := s.result(job).Failure
	if failure == nil || failure.Cause != cause || !strings.Contains(failure.Message, message) {
		s.t.Fatalf("%s ended with %#v, want %s and %q", job.Task, failure, cause, message)
	}
	return failure.Volume
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
