//go:build linux

package tree

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// Room is what a target has free.
type Room struct {
	// Bytes leaves out what is reserved for root, which the application could not use.
	Bytes, BlockSize int64
	// Inodes counts only if LimitsInodes is set. Some file systems make inodes as they are needed.
	Inodes       int64
	LimitsInodes bool
}

// RoomAt measures the file system of root.
func RoomAt(root string) (Room, error) {
	var system unix.Statfs_t
	if err := unix.Statfs(root, &system); err != nil {
		return Room{}, fail.Writing("measure the free room", err)
	}
	const page = 4096 // a network file system reports the size of its transfers, which is far more than a file takes
	return Room{
		Bytes: int64(system.Bavail) * system.Frsize, BlockSize: min(max(system.Frsize, 1), page),
		Inodes: int64(min(system.Ffree, 1<<62)), LimitsInodes: system.Files != 0,
	}, nil
}

// CheckFits returns NoRoom unless what the plan copies from the source at root fits in room, with what the plan frees.
func (p Plan) CheckFits(root string, room Room) error {
	var bytes, inodes int64
	for i := range p.Copy {
		if entry := &p.Copy[i]; entry.FirstName == "" {
			bytes += (dataIn(root, entry) + room.BlockSize - 1) / room.BlockSize * room.BlockSize
			inodes++
		}
	}
	for i := range p.freed {
		if entry := &p.freed[i]; entry.FirstName == "" {
			room.Bytes += entry.Allocated
			room.Inodes++
		}
	}
	switch {
	case bytes > room.Bytes:
		return fail.With(moverapi.NoRoom, "the files to copy take %s, and the target has room for %s", fail.Size(bytes), fail.Size(room.Bytes))
	case room.LimitsInodes && inodes > room.Inodes:
		return fail.With(moverapi.NoRoom, "the files to copy take %d inodes, and the target has room for %d", inodes, room.Inodes)
	}
	return nil
}

// CheckWithin returns NoRoom if the files of the source at root have more than size bytes of data. A size of zero is no limit.
func (l Listing) CheckWithin(root string, size int64) error {
	var bytes int64
	for i := 0; size > 0 && i < len(l); i++ {
		if entry := &l[i]; entry.isFile() && entry.FirstName == "" {
			bytes += dataIn(root, entry)
		}
	}
	if bytes > size {
		return fail.With(moverapi.NoRoom, "the files take %s, and the new volume is to have %s", fail.Size(bytes), fail.Size(size))
	}
	return nil
}

// dataIn returns the bytes of an entry that are not in holes.
func dataIn(root string, entry *Entry) int64 {
	if !entry.isFile() {
		return min(entry.Allocated, 4096) // a folder that was once large is small again in a copy
	}
	if !entry.mayHaveHoles() {
		return entry.Size
	}
	// The file has holes, or its file system compresses it, which the target's may not.
	file, err := open(unix.AT_FDCWD, root+"/"+entry.Path, 0)
	if err != nil {
		return entry.Allocated
	}
	defer file.Close()
	var data, end int64
	for end < entry.Size {
		start, err := file.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		} else if err == nil {
			end, err = file.Seek(start, unix.SEEK_HOLE)
		}
		if err != nil || end <= start {
			return entry.Allocated
		}
		data += end - start
	}
	return data
}
