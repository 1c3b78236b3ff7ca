//go:build linux

package sender

import (
	"context"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/tree"
)

// verify flushes the target and compares it with the source. The source is scanned last, so that any write during the pass shows.
func (f *files) verify(ctx context.Context, p pass, plan tree.Plan) error {
	source := f.view.Listing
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
		func() (err error) {
			if err = p.Flush(); err == nil {
				got, err = p.SumFiles(paths)
			}
			return err
		})
	if err != nil {
		return f.blameWriter(ctx, err)
	}
	var target tree.Listing
	err = together(p,
		func() error { return f.checkStill(ctx) },
		func() (err error) { target, err = p.List(len(source)); return err })
	if err != nil {
		return err
	}
	if err := tree.CheckSame(source, target, p.Grain, withRoot); err != nil {
		return err
	}
	for i, path := range paths {
		if got[i] != want[i] {
			return fail.With(moverapi.Differs, "%q has other contents on the target", path)
		}
	}
	return nil
}

func (f *files) checkStill(ctx context.Context) error {
	now, err := f.view.Rescan(ctx, f.root)
	if err != nil {
		return err
	}
	return tree.CheckStill(f.view.Listing, now)
}

// blameWriter returns err, unless the source has changed, which is then the better explanation.
func (f *files) blameWriter(ctx context.Context, err error) error {
	if changed := f.checkStill(ctx); changed != nil && fail.Of(changed).Cause == moverapi.Differs {
		return changed
	}
	return err
}
