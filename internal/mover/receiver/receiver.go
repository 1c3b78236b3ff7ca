//go:build linux

package receiver

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/link"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/tree"
)

// Receiver serves one session at a time for each of its targets.
type Receiver struct{ targets map[string]*target }

type target struct {
	path string
	// flusher outlives the sessions, so that none misses a write that an earlier one has lost.
	flusher *tree.Flusher

	// turn is held while one session takes the place of another.
	turn sync.Mutex
	// evict ends the latest session, and waits until it can write no more.
	evict         func()
	sender, epoch string
}

// New takes the path of each target by its name.
func New(paths map[string]string) *Receiver {
	r := &Receiver{targets: map[string]*target{}}
	for name, path := range paths {
		r.targets[name] = &target{path: path, evict: func() {}}
	}
	return r
}

// Close is called when no session is left.
func (r *Receiver) Close() {
	for _, target := range r.targets {
		if target.flusher != nil {
			target.flusher.Close()
		}
	}
}

// volume answers the requests of one session.
type volume interface {
	describe(*Target) error
	answer(context.Context, request) (reply, error)
	close()
}

// Serve runs the session on conn until the sender leaves, a later session takes its place, or ctx ends.
func (r *Receiver) Serve(ctx context.Context, conn *link.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var greeting hello
	if conn.Receive(&greeting) != nil {
		return
	}
	described := Target{Names: slices.Sorted(maps.Keys(r.targets)), Machine: Machine()}
	target := r.targets[greeting.Volume]
	if target == nil {
		var err error
		if greeting.Volume != "" {
			err = fmt.Errorf("the receiver has no target %q", greeting.Volume)
		}
		_ = conn.Send(reply{Target: described, Failure: fail.Of(err)})
		return
	}

	ended := make(chan struct{})
	defer close(ended)
	described.Epoch = target.take(greeting.Sender, func() { cancel(); <-ended })
	volume, err := target.open(conn)
	if err == nil {
		defer volume.close()
		err = volume.describe(&described)
	}
	for answer := (reply{Target: described}); ; {
		answer.Failure = fail.Of(err)
		var next request
		if ctx.Err() != nil || conn.Send(answer) != nil || err != nil || conn.Receive(&next) != nil {
			return
		}
		answer, err = volume.answer(ctx, next)
	}
}

// take makes the caller the target's only session, and returns the epoch.
func (t *target) take(sender string, evict func()) string {
	t.turn.Lock()
	defer t.turn.Unlock()
	t.evict()
	t.evict = evict
	if t.sender != sender {
		t.sender, t.epoch = sender, rand.Text()
	}
	return t.epoch
}

func (t *target) open(conn *link.Conn) (volume, error) {
	info, err := os.Stat(t.path)
	if err != nil {
		return nil, fail.Writing("find the volume", err)
	}
	if !info.IsDir() {
		return openDevice(t.path)
	}
	if t.flusher == nil {
		if t.flusher, err = tree.NewFlusher(t.path); err != nil {
			return nil, fail.Writing("open the root folder", err)
		}
	}
	return files{t.path, conn, t.flusher}, nil
}
