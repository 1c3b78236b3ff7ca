//go:build linux

package tree

import (
	"context"
	"fmt"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

const (
	// Settling is how old a ctime must be to be trusted. A second write in the same tick of the clock does not move
	// the ctime, and a write moves it before its data arrives.
	Settling = time.Second
	// coarseSettling takes its place on a file system that keeps whole seconds, or pairs of them.
	coarseSettling = 3 * time.Second
)

// View is a listing of a source, with what is needed to tell which of its ctimes can be trusted.
type View struct {
	Listing
	// began is from before the flush, since a mapped page that is dirtied later can be written again with no trace.
	began time.Time
	// inMemory is set for a file system with nothing to flush to, where writes to mapped pages never move a ctime.
	inMemory bool
}

// Look flushes the source at root and scans it. After the flush, the next write to any mapped page moves its file's ctime.
// The earlier view may be empty, and only saves time.
func Look(ctx context.Context, root string, earlier View) (view View, err error) {
	view.began = time.Now()
	var system unix.Statfs_t
	if err := unix.Statfs(root, &system); err != nil {
		return view, fail.Reading(Root, err)
	}
	view.inMemory = system.Type == unix.TMPFS_MAGIC || system.Type == unix.RAMFS_MAGIC
	flusher, err := NewFlusher(root)
	if err != nil {
		return view, fail.Reading(Root, err)
	}
	defer flusher.Close()
	if err := flusher.Flush(ctx); err != nil {
		return view, fmt.Errorf("flush the source: %w", err)
	}
	view.Listing, err = earlier.Rescan(ctx, root)
	return view, err
}

// Rescan lists the source as it is now.
func (v View) Rescan(ctx context.Context, root string) (Listing, error) {
	known := make(map[Inode]*Entry, len(v.Listing))
	for i := range v.Listing {
		if entry := &v.Listing[i]; v.showsNextWrite(entry) {
			known[entry.Inode] = entry
		}
	}
	return scan(ctx, root, len(v.Listing), known)
}

// showsNextWrite reports whether any write to the entry after this view will give it another ctime.
func (v View) showsNextWrite(entry *Entry) bool {
	settling := Settling
	if entry.Ctime.Nanoseconds == 0 {
		settling = coarseSettling
	}
	flushed := !v.inMemory && entry.Inode.Device == v.Listing[0].Inode.Device
	return flushed && entry.Ctime.time().Before(v.began.Add(-settling))
}

// Notes say, for each path, which state of the source the target holds. A file with no note is copied again.
type Notes map[string]note

type note struct {
	inode Inode
	ctime Time
	// fresh is set if the latest pass has copied the file.
	fresh bool
}

// Note returns the notes that hold once plan, which was made from this view, has been carried out.
func (v View) Note(plan Plan) Notes {
	notes := make(Notes, len(v.Listing))
	for i := range v.Listing {
		if entry := &v.Listing[i]; entry.isFolder() || entry.isFile() && v.showsNextWrite(entry) {
			notes[entry.Path] = note{inode: entry.Inode, ctime: entry.Ctime}
		}
	}
	for _, entry := range plan.Copy {
		if note, ok := notes[entry.Path]; ok {
			note.fresh = true
			notes[entry.Path] = note
		}
	}
	return notes
}

// Forget drops the notes of the files that plan is about to touch, so that a pass which ends early leaves none that is wrong.
func (n Notes) Forget(plan Plan) {
	for _, path := range plan.Remove {
		delete(n, path)
	}
	for _, entry := range plan.Copy {
		if !entry.isFolder() {
			delete(n, entry.Path)
		}
	}
}

// unchanged returns a test for whether a file of source is still as its note says.
func (n Notes) unchanged(source Listing) func(*Entry) bool {
	// If a folder was renamed and renamed back during a pass, rsync may have read other files under its files' paths.
	// A rename moves only the folder's ctime, where a new or removed child moves the mtime too.
	renamed := map[string]bool{}
	for i := 1; i < len(source); i++ {
		if folder := &source[i]; folder.isFolder() {
			moved := n[folder.Path].ctime != folder.Ctime && folder.Ctime != folder.Mtime
			renamed[folder.Path] = moved || renamed[path.Dir(folder.Path)]
		}
	}
	return func(file *Entry) bool {
		note, ok := n[file.Path]
		return ok && note.inode == file.Inode && note.ctime == file.Ctime && (!note.fresh || !renamed[path.Dir(file.Path)])
	}
}
