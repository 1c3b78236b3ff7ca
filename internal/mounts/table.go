// Package mounts tells what is mounted on this node. It reads the mount table and never touches
// a mount itself, which may hang.
package mounts

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Table is the mounts at one moment.
type Table struct{ mounts []*mountinfo.Info }

// Read takes a file in the format of /proc/self/mountinfo.
func Read(file string) (Table, error) {
	source, err := os.Open(file) //nolint:gosec // the user names this file
	if err != nil {
		return Table{}, fmt.Errorf("read the mount table: %w", err)
	}
	defer func() { _ = source.Close() }()
	mounts, err := parse(source)
	if err != nil {
		return Table{}, fmt.Errorf("read the mount table %q: %w", file, err)
	}
	return Table{mounts: mounts}, nil
}

// Mounted tells whether something is mounted at dir or below it, as some drivers stage.
func (t Table) Mounted(dir string) bool {
	return slices.ContainsFunc(t.mounts, func(m *mountinfo.Info) bool { return within(m.Mountpoint, dir) })
}

// receives tells whether mounts that another container makes at dir would show in this table.
func (t Table) receives(dir string) bool {
	var nearest *mountinfo.Info
	for _, m := range t.mounts {
		if within(dir, m.Mountpoint) && (nearest == nil || len(m.Mountpoint) >= len(nearest.Mountpoint)) {
			nearest = m
		}
	}
	return nearest != nil && (strings.Contains(nearest.Optional, "master:") || strings.Contains(nearest.Optional, "shared:"))
}

func within(file, dir string) bool {
	return file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

// Occupied tells whether a driver has put something other than a mount at target: a link, a device
// node or files. Call it only for a target that is not mounted. In doubt it says yes.
func Occupied(target string) bool {
	info, err := os.Lstat(target)
	switch {
	case err != nil:
		return !errors.Is(err, fs.ErrNotExist)
	case info.Mode().IsRegular():
		return info.Size() > 0
	case !info.IsDir():
		return true
	}
	dir, err := os.Open(path.Clean(target))
	if err != nil {
		return true
	}
	defer func() { _ = dir.Close() }()
	_, err = dir.Readdirnames(1)
	return !errors.Is(err, io.EOF)
}
