//go:build linux

package sender

import (
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/receiver"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/rsync"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/tree"
)

// files is a source that is a folder.
type files struct {
	root  string
	notes tree.Notes
	// view is the latest of the source.
	view tree.View
	// target is the target as the latest warm pass has left it, or nil. It spares the final pass a scan.
	target tree.Listing
}

func (f *files) forget() { f.notes, f.view, f.target = nil, tree.View{}, nil }

// finalPass allows half as much again for reading what was copied.
func (*files) finalPass(warm time.Duration) time.Duration { return warm * 3 / 2 }

func (f *files) check(ctx context.Context, p pass) error {
	f.target = nil
	_, err := f.plan(ctx, p)
	return err
}

func (f *files) warm(ctx context.Context, p pass) error {
	plan, err := f.plan(ctx, p)
	if err != nil {
		return err
	}
	err = f.copy(ctx, p, plan)
	if skipped, ok := errors.AsType[skippedError](err); ok {
		// What rsync skipped is missing on the target or has a wrong mtime, so the next pass finds it.
		klog.V(1).InfoS("A warm pass skipped files", "reason", skipped.error)
	} else if err != nil {
		return err
	}
	if err := p.Flush(); err != nil {
		return err
	}
	f.notes = f.view.Note(plan)
	target, err := p.List(len(f.view.Listing))
	if err == nil {
		f.target = target
	}
	return err
}

// final makes no notes, so that a second try copies and verifies the same files again.
func (f *files) final(ctx context.Context, p pass) error {
	plan, err := f.plan(ctx, p)
	if err != nil {
		return err
	}
	if err := f.copy(ctx, p, plan); err != nil {
		return f.blameWriter(ctx, err)
	}
	return f.verify(ctx, p, plan)
}

// plan looks at both sides, and refuses what could not be copied faithfully. It changes nothing.
func (f *files) plan(ctx context.Context, p pass) (plan tree.Plan, err error) {
	if p.IsBlock {
		return plan, errors.New("the source is a folder, and the target is a block volume")
	}
	if err := rsync.CheckInstalled(); err != nil {
		return plan, err
	}
	target, expected := f.target, len(f.view.Listing)
	f.target = nil // a pass that ends early leaves the target in an unknown state
	var room tree.Room
	err = together(p,
		func() (err error) { f.view, err = tree.Look(ctx, f.root, f.view); return err },
		func() (err error) {
			if room, err = p.Room(); err == nil && target == nil {
				target, err = p.List(expected)
			}
			return err
		})
	if err != nil {
		return plan, err
	}
	source := f.view.Listing
	p.meter.found(source.Totals())
	if p.filled && len(source) == 1 {
		return plan, fail.With(moverapi.NoData, "its folder is empty")
	}
	if err := source.CheckWithin(f.root, p.size); err != nil {
		return plan, err
	}
	if err := tree.CheckApart(source, target, p.Machine == receiver.Machine()); err != nil {
		return plan, err
	}
	plan = tree.NewPlan(source, target, f.notes, p.Grain)
	if err := tree.CheckReadable(ctx, f.root, plan.Copy); err != nil {
		return plan, err
	}
	if err := plan.CheckFits(f.root, room); err != nil {
		return plan, err
	}
	return plan, p.CheckOwnable(append(plan.Copy.Samples(), source[0]))
}

// skippedError means that rsync has copied all but some files.
type skippedError struct{ error }

func (f *files) copy(ctx context.Context, p pass, plan tree.Plan) error {
	f.notes.Forget(plan)
	if err := p.Prepare(plan.Preparation); err != nil {
		return err
	}
	// The rest comes last, since it has the folders, whose times each new file moves.
	sparse, rest := plan.Copy.SplitSparse()
	first := f.send(ctx, p, sparse, true)
	if _, skipped := errors.AsType[skippedError](first); first != nil && !skipped {
		return first
	}
	if err := f.send(ctx, p, rest, false); err != nil {
		return err
	}
	return first
}

// send runs rsync once.
func (f *files) send(ctx context.Context, p pass, paths []string, makeHoles bool) error {
	if len(paths) == 0 {
		return nil
	}
	sent, received, err := p.Rsync(makeHoles, p.watch(ctx), func(stream rsync.Stream) (rsync.Exit, error) {
		return rsync.Send(ctx, stream, f.root, paths, p.meter.addFiles)
	})
	if err != nil {
		return err
	}
	err = rsync.Failure(sent, received)
	if err != nil && sent.OnlyMetChanges() && received.OnlyMetChanges() {
		return skippedError{err}
	}
	return err
}
