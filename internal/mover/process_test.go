//go:build linux

package mover_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/link"
)

func TestRestartedMoverTrustsNothingOnTheTarget(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]func(*swap){
		"sender": func(s *swap) {
			s.sender.stop(os.Kill)
			s.sender = s.spawn("--source=data=" + s.source)
		},
		"receiver": func(s *swap) {
			s.receiver.stop(os.Kill)
			s.receiver = s.spawnAt(s.receiver.address, "--target=data="+s.target)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSwap(t).start()
			shell(t, s.source, "echo data >small; head -c 2000000 /dev/urandom >big")
			s.settle()
			s.warm()
			restart(s)
			sneak(t, s.target+"/small")
			sneak(t, s.target+"/big")
			s.run(moverapi.Final)
			s.wantSame()
		})
	}
}

// startSlowPass returns a job that is in the middle of a pass which would take over a minute.
func (s *swap) startSlowPass() moverapi.Job {
	ok(s.t, os.WriteFile(s.source+"/big", noise(8<<20), 0o644))
	job := s.job(moverapi.Warm)
	job.BytesPerSecond = 100_000
	status := s.until(job, func(status moverapi.Status) bool { return status.Progress.Bytes > 0 && s.rsyncCount(s.target) > 1 })
	if status.State != moverapi.Working || status.Progress.BytesPerSecond > 3*job.BytesPerSecond {
		s.t.Fatalf("status = %+v, want a pass that keeps to its limit", status)
	}
	return job
}

// rsyncCount counts the processes that work in folder, which only rsync and its children do.
func (s *swap) rsyncCount(folder string) (count int) {
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	ok(s.t, err)
	for _, link := range links {
		if place, _ := os.Readlink(link); place == folder {
			count++
		}
	}
	return count
}

func TestFinalInterruptsAWarmPassAndHasNoLimit(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	final := s.startSlowPass()
	final.Task = moverapi.Final
	if got := s.succeed(final); got.Pass != 2 {
		t.Errorf("Final was pass %d, want 2", got.Pass)
	}
	s.wantSame()
	if got := s.succeed(final); got.Pass != 2 {
		t.Errorf("the same job ran again, as pass %d", got.Pass)
	}
}

func TestSIGTERMEndsAMoverWithCodeZeroAndLeavesNoRsync(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	s.startSlowPass()
	for folder, p := range map[string]*process{s.source: s.sender, s.target: s.receiver} {
		if code := p.stop(syscall.SIGTERM); code != 0 || s.rsyncCount(folder) != 0 {
			t.Errorf("the mover ended with code %d, and left %d processes", code, s.rsyncCount(folder))
		}
	}
}

func TestWarmGoesOnWhenTheReceiverComesBack(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	job := s.startSlowPass()
	shell(t, s.source, "rm big; echo data >a")
	s.receiver.stop(os.Kill)
	s.receiver = s.spawnAt(s.receiver.address, "--target=data="+s.target)
	s.succeed(job)
	s.wantSame(".")
}

func TestWarmKeepsTheCopyFreshOnceItIsDone(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	job := s.job(moverapi.Warm)
	s.succeed(job)
	shell(t, s.source, "touch a")
	s.until(job, func(status moverapi.Status) bool {
		_, err := os.Stat(s.target + "/a")
		return err == nil && status.State == moverapi.Done
	})
}

func TestClientWithoutTheKeyCanDoAndLearnNothing(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	shell(t, s.source, "touch a")
	s.startInProcess("--source=data="+s.source, "--target=data="+s.target)
	otherKey, err := moverapi.TLS(bytes.ToUpper(key))
	ok(t, err)
	otherKey.VerifyConnection = nil
	const job = `{"task":"Final"}`
	for name, config := range map[string]*tls.Config{"another key": otherKey, "no key": {InsecureSkipVerify: true}, "no TLS": nil} {
		for _, request := range []string{"PUT " + moverapi.JobPath + "?wait", "POST " + link.Path} {
			conn, err := net.Dial("tcp", s.sender.address)
			ok(t, err)
			if config != nil {
				conn = tls.Client(conn, config)
			}
			_, _ = io.WriteString(conn, request+" HTTP/1.1\r\nHost: mover\r\nContent-Length: 16\r\n\r\n"+job)
			status := make([]byte, len("HTTP/1.1 200"))
			if _, err := io.ReadFull(conn, status); err == nil && (config != nil || string(status) != "HTTP/1.0 400") {
				t.Errorf("with %s, %s was answered with %q", name, request, status)
			}
			_ = conn.Close()
		}
	}
	if got := s.succeed(s.checkEmpty()); got.Pass != 0 {
		t.Errorf("a stranger has started pass %d", got.Pass)
	}
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	short := t.TempDir() + "/key"
	ok(t, os.WriteFile(short, key[1:], 0o600))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for args, want := range map[string]string{
		"--idle":                           "",
		"--idle --source=a=/":              "--idle cannot be used with",
		"":                                 "--key is required",
		"--key=" + short:                   "the key has 31 bytes",
		"--source=/":                       "must be NAME=PATH",
		"--target=a=/ --target=a=/":        `"a" is named twice`,
		"--key=k --source=a=/nowhere":      `find source "a"`,
		"--key=k --target=a=" + os.DevNull: "neither a folder nor a block device",
	} {
		var program mover.Program
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		program.Register(flags)
		err := command.Parse(flags, strings.Fields(args))
		if err == nil {
			err = program.Run(ended)
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q ended with %v, want %q", args, err, want)
		}
	}
}

func TestMoverThatIsPID1ReapsWhatRsyncLeaves(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.cloneFlags = syscall.CLONE_NEWPID
	if exec.Command("unshare", "--pid", "--fork", "true").Run() != nil {
		skip(t, "this test needs the right to make a PID namespace")
	}
	s.start().startSlowPass()
	s.run(moverapi.Check)
	for _, p := range []*process{s.sender, s.receiver} {
		if children := shell(t, "/proc", fmt.Sprintf("grep -ls '^PPid:.%d$' [0-9]*/status || true", p.Process.Pid)); children != "" {
			t.Errorf("the mover still has the children %s", children)
		}
	}
}
