package file

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"time"
)

// blankPages is the length of the file that bbolt begins with, in pages.
const blankPages = 4

// discardUnfinished empties a file that an earlier first start could not write to its end, as on a full disk.
// Such a file has never stored anything. Any other file is left as it is, for verify to judge.
func (f *database) discardUnfinished(ctx context.Context) error {
	if !isUnfinished(f.path) {
		return nil
	}
	handle, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }()
	for {
		locked, err := tryLock(handle)
		switch {
		case err != nil:
			return err
		case !isUnfinished(f.path):
			return nil // another process was writing it
		case locked:
			return handle.Truncate(0)
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return fmt.Errorf("another process keeps it locked: %w", ctx.Err())
		}
	}
}

// isUnfinished goes by the first root page, which has transaction 0 only until the file's first commit.
func isUnfinished(path string) bool {
	handle, err := os.Open(path) //nolint:gosec // the user names this file
	if err != nil {
		return false
	}
	defer func() { _ = handle.Close() }()
	root, err := readRoot(handle, 0)
	if err != nil || binary.NativeEndian.Uint64(root[rootTransaction:]) != 0 {
		return false
	}
	info, err := handle.Stat()
	return err == nil && info.Size() < blankPages*int64(binary.NativeEndian.Uint32(root[rootPageSize:]))
}
