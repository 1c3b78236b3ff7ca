//go:build linux

package tree

import (
	"context"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Flusher writes a file system to its disk. Once a flush has failed, every later one does:
// Linux reports a lost write only once, and goes on showing its data from the cache.
type Flusher struct {
	// folder stays open, since a descriptor learns of the write errors that happen after it was opened.
	folder *os.File

	mu  sync.Mutex
	err error
}

// NewFlusher returns a Flusher for the file system of root.
func NewFlusher(root string) (*Flusher, error) {
	folder, err := open(unix.AT_FDCWD, root+"/.", unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &Flusher{folder: folder}, nil
}

// Close does not wait for a flush that is still running.
func (f *Flusher) Close() { _ = f.folder.Close() }

// Flush returns when the disk has all that was written. If ctx ends first, the flush goes on alone.
func (f *Flusher) Flush(ctx context.Context) error {
	folder, err := f.folder.SyscallConn()
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.err == nil {
			if closed := folder.Control(func(descriptor uintptr) { f.err = unix.Syncfs(int(descriptor)) }); closed != nil {
				f.err = closed
			}
		}
		done <- f.err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
