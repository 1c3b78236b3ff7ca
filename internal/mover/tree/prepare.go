//go:build linux

package tree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

const (
	ownerAll = 0o700
	// removers is how many files are removed at once. Each removal may wait for the disk to discard its blocks.
	removers = 8
)

// Apply readies the target at root for rsync. It frees room before any is taken, and never reaches outside root.
func (p Preparation) Apply(ctx context.Context, root string) error {
	volume, err := os.OpenRoot(root)
	if err != nil {
		return fail.Writing("open the root folder", err)
	}
	defer volume.Close()
	for _, path := range p.Unlock {
		// The root may be another user's, and writable through its group.
		if err := allow(volume, path, ownerAll); err != nil && path != Root {
			return fail.Writing(fmt.Sprintf("make %q writable", path), err)
		}
	}
	if err := remove(ctx, volume, p.Remove, removers); err != nil {
		return err
	}
	if err := remove(ctx, volume, p.RemoveFolders, 1); err != nil {
		return err
	}
	for _, patch := range p.Patch {
		if err := patch.begin(volume); err != nil {
			return fail.Writing(fmt.Sprintf("prepare %q", patch.Path), err)
		}
	}
	return nil
}

func remove(ctx context.Context, volume *os.Root, paths []string, atOnce int) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, path := range paths {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := volume.Remove(path); err != nil {
				return fail.Writing(fmt.Sprintf("remove %q", path), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// begin makes the file writable and no longer than its source, and gives it a wrong mtime.
// rsync sets the right mtime last, so a file that it skips or gives up on is seen to differ.
func (p Patch) begin(volume *os.Root) error {
	if err := allow(volume, p.Path, 0o600); err != nil {
		return err
	}
	file, err := volume.OpenFile(p.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Size() > p.Size {
		err = file.Truncate(p.Size)
	}
	if err != nil {
		return err
	}
	wrong := time.Now().Add(-time.Hour)
	if wrong.Sub(p.Mtime.time()).Abs() < time.Minute {
		wrong = wrong.Add(-time.Hour)
	}
	return volume.Chtimes(p.Path, time.Time{}, wrong)
}

func allow(volume *os.Root, path string, permissions fs.FileMode) error {
	info, err := volume.Lstat(path)
	if err != nil || info.Mode()&permissions == permissions {
		return err
	}
	return volume.Chmod(path, info.Mode()|permissions)
}

// SetRoot gives the folder root the owner, attributes, mode and mtime of wanted. It returns false, and changes
// nothing, if this process may not: the root of a new volume is usually root's, and shared through fsGroup.
func SetRoot(root string, wanted Entry) (bool, error) {
	root += "/."
	if !maySetRoot(root, &wanted) {
		return false, nil
	}
	err := unix.Chown(root, int(wanted.UID), int(wanted.GID))
	if err == nil {
		err = unix.Chmod(root, wanted.permissions()|ownerAll) // setting an attribute takes the right to write
	}
	if err == nil {
		err = writeAttributes(root, wanted.Attributes)
	}
	if err == nil {
		err = unix.Chmod(root, wanted.permissions())
	}
	if err == nil {
		err = setMtime(root, wanted.Mtime)
	}
	if err != nil {
		return false, fail.Writing("set up the root folder", err)
	}
	return true, nil
}

func setMtime(path string, mtime Time) error {
	wanted, err := unix.TimeToTimespec(mtime.time())
	if err != nil {
		return err
	}
	return unix.UtimesNano(path, []unix.Timespec{{Nsec: unix.UTIME_OMIT}, wanted})
}
