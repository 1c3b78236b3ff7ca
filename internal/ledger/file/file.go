// Package file keeps a ledger in one bbolt file, for a proxy that has no cluster.
package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
)

// fileCluster stands in for a cluster's ID where there is no cluster.
const fileCluster = "file"

// lockRetry is the pause between tries for a file that another process has open.
const lockRetry = 2 * time.Millisecond

// Open keeps the ledger in a bbolt file, which it makes if there is none. A file that is
// damaged, or of a newer format, is refused and left untouched.
func Open(ctx context.Context, path string) (*ledger.Ledger, error) {
	f := &database{path: path, turn: make(chan struct{}, 1)}
	if err := f.prepare(ctx); err != nil {
		return nil, fmt.Errorf("ledger file %q: %w", path, err)
	}
	return ledger.New(
		&bucket[v1alpha1.VolumeRecord, *v1alpha1.VolumeRecord]{file: f, name: recordsBucket, fields: ledger.RecordFields},
		&bucket[v1alpha1.VolumeHold, *v1alpha1.VolumeHold]{file: f, name: holdsBucket, fields: ledger.HoldFields},
		func(context.Context) (string, error) { return fileCluster, nil },
	), nil
}

// database is opened for each transaction, so that several processes can share it.
type database struct {
	path string
	turn chan struct{} // queues this process's callers, who would otherwise poll the file's lock
}

type access int

const (
	reading access = iota
	writing
	creating
)

func (f *database) prepare(ctx context.Context) error {
	info, err := os.Stat(f.path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && !info.Mode().IsRegular():
		return errors.New("not a regular file; name a file, which is made if it does not exist")
	}
	if err := f.discardUnfinished(ctx); err != nil {
		return err
	}
	if info, err := os.Stat(f.path); err == nil && info.Size() > 0 {
		if err := f.open(ctx, reading, func(tx *bbolt.Tx) error { return verify(tx, f.path) }); err != nil {
			return err
		}
	}
	if err := f.open(ctx, creating, initialize); !errors.Is(err, errInitialized) {
		return err
	}
	return nil
}

// transact runs work on a file that still has our format.
func (f *database) transact(ctx context.Context, mode access, work func(*bbolt.Tx) error) error {
	err := f.open(ctx, mode, func(tx *bbolt.Tx) error {
		if err := checkFormat(tx); err != nil {
			return err
		}
		return work(tx)
	})
	if err != nil {
		return fmt.Errorf("ledger file %q: %w", f.path, err)
	}
	return nil
}

func (f *database) open(ctx context.Context, mode access, work func(*bbolt.Tx) error) (err error) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// bbolt maps the file, and faults or panics on pages that make no sense.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(fmt.Sprint(cause))
		}
	}()
	db, err := f.lock(ctx, mode)
	if err != nil {
		return err
	}
	defer func() {
		if closing := db.Close(); err == nil {
			err = closing
		}
	}()
	if mode == reading {
		return db.View(work)
	}
	return db.Update(work)
}

func (f *database) lock(ctx context.Context, mode access) (*bbolt.DB, error) {
	options := &bbolt.Options{ReadOnly: mode == reading, Timeout: time.Nanosecond}
	if mode != creating {
		options.OpenFile = openExisting
	}
	for {
		db, err := bbolt.Open(f.path, 0o600, options)
		if _, ofSystem := errors.AsType[*fs.PathError](err); err == nil || ofSystem {
			return db, err
		} else if !errors.Is(err, bolterrors.ErrTimeout) {
			return nil, damaged(err.Error())
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return nil, fmt.Errorf("another process keeps it locked: %w", ctx.Err())
		}
	}
}

// openExisting keeps bbolt from starting afresh on a file that was deleted or emptied: that would forget every hold.
func openExisting(path string, flag int, mode os.FileMode) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil, errors.New("it has been emptied")
	}
	return os.OpenFile(path, flag&^os.O_CREATE, mode) //nolint:gosec // the user names this file
}
