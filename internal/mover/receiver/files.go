//go:build linux

package receiver

import (
	"context"
	"errors"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/link"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/rsync"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/tree"
)

// files is a target that is a folder.
type files struct {
	root    string
	conn    *link.Conn
	flusher *tree.Flusher
}

func (f files) describe(target *Target) (err error) {
	if err := rsync.CheckInstalled(); err != nil {
		return err
	}
	target.Grain, err = tree.Grain(f.root)
	return err
}

func (files) close() {}

func (f files) answer(ctx context.Context, r request) (answer reply, err error) {
	switch {
	case r.Operation == checkEmpty:
		err = f.checkEmpty()
	case r.Operation == list:
		answer.Listing, err = f.scan(ctx, r.Expected)
	case r.Operation == measureRoom:
		answer.Room, err = tree.RoomAt(f.root)
	case r.Operation == checkOwnable:
		err = tree.CheckOwnable(f.root, r.Entries)
	case r.Operation == prepare:
		err = r.Preparation.Apply(ctx, f.root)
	case r.Operation == runRsync:
		answer.Exit, err = f.receive(ctx, r.MakeHoles)
	case r.Operation == setRoot && len(r.Entries) == 1:
		answer.RootIsSet, err = tree.SetRoot(f.root, r.Entries[0])
	case r.Operation == sumFiles:
		if answer.FileSums, err = tree.Sums(ctx, f.root, r.Paths); err != nil {
			err = fail.With(moverapi.Differs, "on the target, %v", err)
		}
	case r.Operation == flush:
		if err = f.flusher.Flush(ctx); err != nil {
			err = fail.Writing("flush the files", err)
		}
	default:
		err = errors.New("the target is a folder, and the request is not for one")
	}
	return answer, err
}

// receive flushes while rsync runs, so that the disk works beside the network and the flush at the end is short.
func (f files) receive(ctx context.Context, makeHoles bool) (rsync.Exit, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		tick := time.NewTicker(time.Second)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				_ = f.flusher.Flush(ctx) // the flush at the end repeats any error
			}
		}
	}()
	return rsync.Receive(ctx, f.conn, f.root, makeHoles)
}

// scan never returns Unreadable, which is about the source.
func (f files) scan(ctx context.Context, expected int) (tree.Listing, error) {
	listing, err := tree.Scan(ctx, f.root, expected)
	if err == nil {
		return listing, nil
	}
	cause := fail.Of(err).Cause
	if cause == moverapi.Unreadable {
		cause = moverapi.Unownable
	}
	return nil, fail.With(cause, "on the target, %v", err)
}

func (f files) checkEmpty() error {
	name, err := tree.FirstName(f.root)
	if err == nil && name != "" {
		return fail.With(moverapi.NotEmpty, "the target already holds %q", name)
	}
	return err
}
