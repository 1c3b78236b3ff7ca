//go:build linux

package sender

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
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
}

func (f *files) forget() { f.notes = nil }

// finalPass allows as much again for the verification, which scans and reads both sides once more.
func (*files) finalPass(warm time.Duration) time.Duration { return 2 * warm }

func (f *files) check(ctx context.Context, p pass) error {
	_, _, err := f.plan(ctx, p)
	return err
}

func (f *files) warm(ctx context.Context, p pass) error {
	view, plan, err := f.plan(ctx, p)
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
	f.notes = view.Note(plan)
	return nil
}

// final makes no notes, so that a second try copies and verifies the same files again.
func (f *files) final(ctx context.Context, p pass) error {
	view, plan, err := f.plan(ctx, p)
	if err != nil {
		return err
	}
	err = f.copy(ctx, p, plan)
	if err == nil {
		err = f.verify(ctx, p, view.Listing, plan)
	}
	// The source is looked at last, when the target is known to be on its disk.
	after, scanErr := tree.Scan(ctx, f.root)
	if scanErr != nil {
		return scanErr
	}
	if changed := tree.CheckStill(view.Listing, after); changed != nil {
		return changed
	}
	return err
}

// plan scans both sides, and refuses what could not be copied faithfully. It changes nothing.
func (f *files) plan(ctx context.Context, p pass) (view tree.View, plan tree.Plan, err error) {
	if p.IsBlock {
		return view, plan, errors.New("the source is a folder, and the target is a block volume")
	}
	if err := rsync.CheckInstalled(); err != nil {
		return view, plan, err
	}
	var target tree.Listing
	var room tree.Room
	err = together(p,
		func() (err error) { view, err = tree.Look(ctx, f.root); return err },
		func() (err error) { target, room, err = p.List(); return err })
	if err != nil {
		return view, plan, err
	}
	p.meter.found(view.Totals())
	if err := view.CheckWithin(f.root, p.size); err != nil {
		return view, plan, err
	}
	if err := tree.CheckApart(view.Listing, target, p.Machine == receiver.Machine()); err != nil {
		return view, plan, err
	}
	plan = tree.NewPlan(view.Listing, target, f.notes, p.Grain)
	if err := tree.CheckReadable(ctx, f.root, plan.Copy); err != nil {
		return view, plan, err
	}
	if err := plan.CheckFits(f.root, room); err != nil {
		return view, plan, err
	}
	return view, plan, p.CheckOwnable(append(plan.Copy.Samples(), view.Listing[0]))
}

// skippedError means that rsync has copied all but some files.
type skippedError struct{ error }

func (f *files) copy(ctx context.Context, p pass, plan tree.Plan) error {
	f.notes.Forget(plan)
	if err := p.Prepare(plan.Preparation); err != nil || len(plan.Copy) == 0 {
		return err
	}
	sent, received, err := p.Rsync(p.watch(ctx), func(stream rsync.Stream) (rsync.Exit, error) {
		return rsync.Send(ctx, stream, f.root, plan.Copy.Paths(), p.meter.addFiles)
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

func (f *files) verify(ctx context.Context, p pass, source tree.Listing, plan tree.Plan) error {
	withRoot, err := p.SetRoot(source[0])
	if err != nil {
		return err
	}
	paths := plan.Copy.Files()
	if p.verifyAll {
		paths = source.Files()
	}
	var want, got []tree.Sum
	err = together(p,
		func() (err error) { want, err = tree.Sums(ctx, f.root, paths); return err },
		func() error {
			if err := p.Flush(); err != nil {
				return err
			}
			target, _, err := p.List()
			if err != nil {
				return err
			}
			if err := tree.CheckSame(source, target, p.Grain, withRoot); err != nil {
				return err
			}
			got, err = p.SumFiles(paths)
			return err
		})
	if err != nil {
		return err
	}
	for i, path := range paths {
		if got[i] != want[i] {
			return fail.With(moverapi.Differs, "%q has other contents on the target", path)
		}
	}
	return nil
}

// together does work on the source and on the target at once. A failure on the source ends the session, so as not to wait for it.
func together(p pass, onSource, onTarget func() error) error {
	var group errgroup.Group
	group.Go(onTarget)
	if err := onSource(); err != nil {
		p.Close()
		_ = group.Wait()
		return err
	}
	return group.Wait()
}
