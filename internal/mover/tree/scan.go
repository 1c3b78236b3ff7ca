//go:build linux

package tree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

const lostAndFound = "lost+found"

// Scan lists the volume at root, which has about as many entries as expected.
// It leaves out what vanishes while it runs, and what belongs to the storage.
func Scan(ctx context.Context, root string, expected int) (Listing, error) {
	return scan(ctx, root, expected, nil)
}

// scan takes an entry's attributes from known if its ctime is the same. Reading them costs as much as all the rest.
func scan(ctx context.Context, root string, expected int, known map[Inode]*Entry) (Listing, error) {
	s := scanner{
		root: root, known: known, listing: make(Listing, 0, expected+expected/16),
		names: map[Inode]string{}, buffer: make([]byte, longestAttribute),
	}
	if err := s.visit(ctx, unix.AT_FDCWD, root+"/.", Root); err != nil {
		return nil, err
	}
	if len(s.listing) == 0 {
		return nil, fail.Reading(root, fs.ErrNotExist)
	}
	return s.listing, nil
}

type scanner struct {
	root    string
	known   map[Inode]*Entry
	listing Listing
	names   map[Inode]string // the first name of each file that has several
	buffer  []byte
}

// visit lists the entry called name in the open folder parent, and all below it.
func (s *scanner) visit(ctx context.Context, parent int, name, path string) error {
	entry, err := s.describe(parent, name, path)
	switch {
	case vanished(err), path == name && belongsToStorage(parent, name):
		return nil
	case err != nil:
		return fail.Reading(path, err)
	}
	if entry.shared {
		entry.FirstName = s.names[entry.Inode]
		s.names[entry.Inode] = entry.group()
	}
	s.listing = append(s.listing, entry)
	if !entry.isFolder() {
		return nil
	}
	return s.addChildren(ctx, parent, name, path)
}

func (s *scanner) addChildren(ctx context.Context, parent int, name, path string) error {
	folder, err := open(parent, name, unix.O_DIRECTORY)
	if vanished(err) {
		return nil
	} else if err != nil {
		return fail.Reading(path, err)
	}
	defer folder.Close()
	children, err := folder.Readdirnames(0)
	if err != nil && !vanished(err) {
		return fail.Reading(path, err)
	}
	slices.Sort(children)
	prefix, descriptor := path+"/", int(folder.Fd())
	if path == Root {
		prefix = ""
	}
	for _, child := range children {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.visit(ctx, descriptor, child, prefix+child); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) describe(parent int, name, path string) (entry Entry, err error) {
	// A read-only NFS mount caches attributes apart from the member's writable one, for up to a minute.
	const fromServer = unix.AT_STATX_FORCE_SYNC
	var stat unix.Statx_t
	if err := unix.Statx(parent, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT|fromServer, unix.STATX_BASIC_STATS, &stat); err != nil {
		return entry, err
	}
	entry = Entry{
		Path: path, Mode: uint32(stat.Mode), UID: stat.Uid, GID: stat.Gid, Allocated: int64(stat.Blocks) * 512,
		Mtime: Time{stat.Mtime.Sec, int64(stat.Mtime.Nsec)}, Ctime: Time{stat.Ctime.Sec, int64(stat.Ctime.Nsec)},
		Inode: Inode{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino},
	}
	entry.shared = stat.Nlink > 1 && !entry.isFolder()
	switch {
	case entry.isFile():
		entry.Size = int64(stat.Size)
	case entry.isDevice():
		entry.DeviceNumber = unix.Mkdev(stat.Rdev_major, stat.Rdev_minor)
	case entry.kind() == unix.S_IFLNK:
		length, err := unix.Readlinkat(parent, name, s.buffer)
		if errors.Is(err, unix.EINVAL) { // it is no longer a link
			return entry, fs.ErrNotExist
		} else if err != nil {
			return entry, err
		}
		entry.LinkTarget = string(s.buffer[:length])
	}
	// Attributes are read by path, so those from before a rename may be another file's.
	if known := s.known[entry.Inode]; known != nil && known.Ctime == entry.Ctime && known.Path == path {
		entry.Attributes = known.Attributes
		return entry, nil
	}
	entry.Attributes, err = readAttributes(s.root+"/"+path, s.buffer)
	return entry, err
}

func timeOf(t unix.Timespec) Time {
	seconds, nanoseconds := t.Unix()
	return Time{seconds, nanoseconds}
}

// belongsToStorage reports whether an entry of the root is a folder that the file system or the storage has made.
func belongsToStorage(root int, name string) bool {
	if name != ".snapshot" && name != ".zfs" && name != lostAndFound {
		return false
	}
	var stat unix.Stat_t
	if unix.Fstatat(root, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return false
	}
	if name != lostAndFound {
		return true
	}
	folder, err := open(root, name, unix.O_DIRECTORY)
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// vanished reports whether err means that a path, or a folder above it, was removed or replaced.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// open opens for reading. It follows no link, never waits for a FIFO, and leaves the access time alone where it may.
func open(parent int, name string, flags int) (*os.File, error) {
	flags |= unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK
	descriptor, err := unix.Openat(parent, name, flags|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) {
		descriptor, err = unix.Openat(parent, name, flags, 0)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), name), nil
}
