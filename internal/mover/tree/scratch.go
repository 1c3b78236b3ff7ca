//go:build linux

package tree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// coarsestGrain is FAT's.
const coarsestGrain = 2 * time.Second

// tryMtime sets the mtime of an open file, and returns what the file system has kept of it.
func tryMtime(file int, mtime Time) (Time, error) {
	if err := setMtime(fmt.Sprintf("/proc/self/fd/%d", file), mtime); err != nil {
		return Time{}, err
	}
	var got unix.Stat_t
	err := unix.Fstat(file, &got)
	return timeOf(got.Mtim), err
}

// Grain proves that root can be written to, and returns the steps in which its file system keeps times.
func Grain(root string) (grain time.Duration, err error) {
	err = withScratchFile(root, func(file int) error {
		set := Time{1_000_000_001, 999_999_999}
		kept, err := tryMtime(file, set)
		if err != nil {
			return fail.Writing("set a file's mtime", err)
		}
		grain = set.time().Sub(kept.time()).Abs() + time.Nanosecond
		if grain > coarsestGrain {
			return fail.With(moverapi.Unownable, "the target does not keep the mtime that a file is given")
		}
		return nil
	})
	return grain, err
}

// withScratchFile calls use with an open file in root, and leaves no trace of it.
func withScratchFile(root string, use func(file int) error) error {
	const flags = unix.O_RDWR | unix.O_CLOEXEC
	file, err := unix.Open(root, flags|unix.O_TMPFILE, 0o600)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EISDIR) { // NFS, for one, has no files without names
		defer keepMtime(root)()
		path := scratchPath(root)
		if file, err = unix.Open(path, flags|unix.O_CREAT|unix.O_EXCL, 0o600); err == nil {
			defer os.Remove(path)
		}
	}
	if err != nil {
		return fail.Writing(fmt.Sprintf("create a file as user %d", os.Geteuid()), err)
	}
	defer func() { _ = unix.Close(file) }()
	return use(file)
}

func scratchPath(root string) string { return root + "/.ordinal-mover-" + rand.Text() }

// keepMtime returns a function that puts the folder's mtime back, if this process may.
func keepMtime(folder string) func() {
	var before unix.Stat_t
	if unix.Stat(folder, &before) != nil {
		return func() {}
	}
	return func() { _ = setMtime(folder, timeOf(before.Mtim)) }
}
