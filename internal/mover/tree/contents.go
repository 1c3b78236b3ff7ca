//go:build linux

package tree

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// readers is how many files are read at once, so that a disk's latency and the hashing overlap.
const readers = 4

// Sum is the SHA-256 of a file's contents.
type Sum [sha256.Size]byte

// Sums reads the files at paths.
func Sums(ctx context.Context, root string, paths []string) ([]Sum, error) {
	sums := make([]Sum, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(readers, len(paths)) {
		group.Go(func() (err error) {
			buffer := make([]byte, 256<<10)
			for i := next.Add(1) - 1; i < int64(len(paths)); i = next.Add(1) - 1 {
				if sums[i], err = sum(ctx, root+"/"+paths[i], buffer); err != nil {
					return fail.Reading(paths[i], err)
				}
			}
			return nil
		})
	}
	return sums, group.Wait()
}

func sum(ctx context.Context, path string, buffer []byte) (Sum, error) {
	file, err := open(unix.AT_FDCWD, path, 0)
	if err != nil {
		return Sum{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return Sum{}, err
	} else if !info.Mode().IsRegular() { // a device may never end
		return Sum{}, errors.New("not a regular file")
	}
	hash := sha256.New()
	for ctx.Err() == nil {
		length, err := file.Read(buffer)
		hash.Write(buffer[:length])
		if errors.Is(err, io.EOF) {
			return Sum(hash.Sum(nil)), nil
		} else if err != nil {
			return Sum{}, err
		}
	}
	return Sum{}, ctx.Err()
}

// CheckReadable returns Unreadable if this process may not open one of the files.
func CheckReadable(ctx context.Context, root string, entries Listing) error {
	for _, path := range entries.Files() {
		if err := ctx.Err(); err != nil {
			return err
		}
		file, err := open(unix.AT_FDCWD, root+"/"+path, 0)
		if err == nil {
			_ = file.Close()
		} else if !vanished(err) {
			return fail.Reading(path, err)
		}
	}
	return nil
}

// FirstName returns the name of something that the volume at root holds, and is empty if it holds nothing.
func FirstName(root string) (string, error) {
	folder, err := open(unix.AT_FDCWD, root+"/.", unix.O_DIRECTORY)
	if err != nil {
		return "", fail.Writing("read the root folder", err)
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(1)
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", fail.Writing("read the root folder", err)
		}
		if !belongsToStorage(int(folder.Fd()), names[0]) {
			return names[0], nil
		}
	}
}
