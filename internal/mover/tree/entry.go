//go:build linux

// Package tree reads, compares and prepares the files of a volume. It copies no contents: rsync does.
package tree

import (
	"time"

	"golang.org/x/sys/unix"
)

// Root is the path of a volume's root folder.
const Root = "."

// Time is a file's time. A count of nanoseconds could not hold every time that a file can have.
type Time struct{ Seconds, Nanoseconds int64 }

func (t Time) time() time.Time { return time.Unix(t.Seconds, t.Nanoseconds) }

// Inode tells a file from every other one on the same machine.
type Inode struct{ Device, Number uint64 }

// Attribute is an extended attribute. An ACL is one too.
type Attribute struct{ Name, Value string }

// Entry is all that is known about a path without reading its contents.
type Entry struct {
	// Path is relative to the volume's root, and may hold any byte but zero.
	Path string
	// Mode has the type and the permissions, as stat gives them.
	Mode     uint32
	UID, GID uint32
	// Size is zero unless the entry is a regular file.
	Size int64
	// Allocated is the room that the file system says the entry takes.
	Allocated    int64
	Mtime, Ctime Time
	Inode        Inode
	// DeviceNumber is what a device node stands for.
	DeviceNumber uint64
	// LinkTarget is what a symbolic link points to.
	LinkTarget string
	// FirstName is the earliest path in the listing that is a hard link to the same file. It is empty for that path.
	FirstName string
	// Attributes are sorted by name.
	Attributes []Attribute

	shared bool // the file has more than one name
}

func (e *Entry) kind() uint32   { return e.Mode & unix.S_IFMT }
func (e *Entry) isFolder() bool { return e.kind() == unix.S_IFDIR }
func (e *Entry) isFile() bool   { return e.kind() == unix.S_IFREG }
func (e *Entry) isDevice() bool { return e.kind() == unix.S_IFCHR || e.kind() == unix.S_IFBLK }

// mayHaveHoles is also true of a file that its file system compresses.
func (e *Entry) mayHaveHoles() bool { return e.isFile() && e.Allocated < e.Size }

func (e *Entry) permissions() uint32 { return e.Mode &^ unix.S_IFMT }

// group is the same for all the names of one file.
func (e *Entry) group() string {
	if e.FirstName != "" {
		return e.FirstName
	}
	return e.Path
}

// Listing is a whole volume. The root comes first, and every folder comes before what it holds.
type Listing []Entry

// Totals counts the entries below the root, and the bytes of the files. A file with several names has its bytes counted once.
func (l Listing) Totals() (files, bytes int64) {
	for i := range l {
		if l[i].FirstName == "" {
			bytes += l[i].Size
		}
	}
	return int64(len(l) - 1), bytes
}

// Files returns one path for each regular file.
func (l Listing) Files() []string {
	var paths []string
	for i := range l {
		if l[i].isFile() && l[i].FirstName == "" {
			paths = append(paths, l[i].Path)
		}
	}
	return paths
}

func (l Listing) byPath() map[string]*Entry {
	index := make(map[string]*Entry, len(l))
	for i := range l {
		index[l[i].Path] = &l[i]
	}
	return index
}
