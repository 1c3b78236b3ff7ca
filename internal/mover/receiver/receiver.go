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
)

// Receiver serves one session at a time for each of its targets.
type Receiver struct{ targets map[string]*target }

type target struct {
	path string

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
	volume, err := openVolume(target.path, conn)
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

func openVolume(path string, conn *link.Conn) (volume, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fail.Writing("find the volume", err)
	case info.IsDir():
		return files{path, conn}, nil
	}
	return openDevice(path)
}
