package rewrite

import (
	"context"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// replica is one controller pod's ordinal-proxy, which is started again whenever it is killed.
type replica struct {
	t               *testing.T
	number          int
	program, socket string
	args            []string
	kills           atomic.Int32

	// mu is held for the length of a fault, so that a replica never starts without its ledger.
	mu      sync.Mutex
	process *process.Process // nil once the run is over
}

func (r *replica) start() {
	var err error
	if r.process, err = process.Start(context.Background(), r.socket, r.program, r.args...); err != nil {
		r.t.Error(err)
	}
}

func (r *replica) kill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil {
		r.process.Kill()
		r.kills.Add(1)
		r.start()
	}
}

func (r *replica) freeze(length time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil {
		_ = r.process.Signal(syscall.SIGSTOP) // stop reports a process that has ended by itself
		time.Sleep(length)
		_ = r.process.Signal(syscall.SIGCONT)
	}
}

func (r *replica) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process == nil {
		return
	}
	if err := r.process.Stop(); err != nil {
		r.t.Error(err)
	}
	r.process = nil
}

func (r *replica) create(ctx context.Context, request *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	conn, err := spawn.Connect(r.socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return csi.NewControllerClient(conn).CreateVolume(ctx, request)
}
