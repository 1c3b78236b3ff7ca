package testcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
)

const (
	startTimeout = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
	logTailBytes = 4096
)

var errPortTaken = errors.New("its port is taken")

type process struct {
	name   string
	log    string
	cmd    *exec.Cmd
	exited chan struct{}
}

func find(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH; `make test-api` installs it and puts it there", program)
	}
	return path, nil
}

func startProcess(dir, program string, args ...string) (*process, error) {
	path, err := find(program)
	if err != nil {
		return nil, err
	}
	p := &process{name: program, log: filepath.Join(dir, program+".log"), cmd: exec.Command(path, args...), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, fmt.Errorf("make the log of %s: %w", program, err)
	}
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.Env = append([]string{"GOGC=500"}, os.Environ()...) // processor time bounds the tests, and memory does not
	// await reports an early exit, with the log.
	if err := spawn.Start(p.cmd, func(error) { close(p.exited) }); err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	return p, nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // fails only if it has exited
	<-p.exited
}

// await returns once the server answers each path with 200, or with the process's log if it exits first.
func (p *process) await(server *rest.Config, paths ...string) error {
	client, err := rest.HTTPClientFor(server)
	if err != nil {
		return fmt.Errorf("wait for %s: %w", p.name, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for _, path := range paths {
		for !answers(ctx, client, server.Host+path) {
			select {
			case <-p.exited:
				return p.failure(errors.New("it exited"))
			case <-ctx.Done():
				return p.failure(fmt.Errorf("no answer at %s after %s", path, startTimeout))
			case <-time.After(pollInterval):
			}
		}
	}
	return nil
}

func (p *process) failure(cause error) error {
	log, _ := os.ReadFile(p.log) // the cause is worth reporting without it
	if bytes.Contains(log, []byte("address already in use")) {
		cause = errPortTaken
	}
	return fmt.Errorf("wait for %s: %w; its log ends:\n%s", p.name, cause, log[max(0, len(log)-logTailBytes):])
}

func answers(ctx context.Context, client *http.Client, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
