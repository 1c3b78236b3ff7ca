package reference

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// makeEmpty makes the data of a new disk, which a pod of any user can write.
func (d disk) makeEmpty(data string) error {
	if d.Block {
		if err := os.WriteFile(data, nil, 0o644); err != nil {
			return err
		}
		return d.grow(data)
	}
	if err := os.Mkdir(data, 0o777); err != nil {
		return err
	}
	return os.Chmod(data, 0o777)
}

// grow brings a block volume's file to the disk's size. A folder has no size to change.
func (d disk) grow(data string) error {
	if !d.Block {
		return nil
	}
	return os.Truncate(data, d.Bytes)
}

// copyData copies folders, files and links, with their modes and times, and as root their owners.
// The source may be in use: what vanishes meanwhile is left out.
func copyData(ctx context.Context, from, to string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		err = copyFolder(ctx, from, to)
	case fs.ModeSymlink:
		err = copyLink(from, to)
	case 0:
		err = copyFile(from, to)
	default:
		return nil // sockets, pipes and devices hold no data
	}
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
		if err := os.Lchown(to, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	if info.Mode().Type() == fs.ModeSymlink {
		return nil
	}
	return errors.Join(os.Chmod(to, info.Mode()), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func copyFolder(ctx context.Context, from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyData(ctx, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); ignoreMissing(err) != nil {
			return err
		}
	}
	return nil
}

func copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// copyFile skips holes, so that a large and mostly empty block volume is copied at once.
func copyFile(from, to string) (err error) {
	in, err := os.OpenFile(from, os.O_RDONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	size, err := in.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	for end := int64(0); end < size; {
		start, err := in.Seek(end, unix.SEEK_DATA)
		if err == nil {
			end, err = in.Seek(start, unix.SEEK_HOLE)
		}
		if errors.Is(err, unix.ENXIO) {
			break // no data is left
		} else if err != nil {
			return err
		}
		if _, err := io.Copy(io.NewOffsetWriter(out, start), io.NewSectionReader(in, start, end-start)); err != nil {
			return err
		}
	}
	return out.Truncate(size)
}

// usedBytes adds up the sizes of the files under data.
func usedBytes(data string) (int64, error) {
	var used int64
	err := filepath.WalkDir(data, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return ignoreMissing(err)
		}
		info, err := entry.Info()
		if err == nil {
			used += info.Size()
		}
		return ignoreMissing(err)
	})
	return used, err
}
