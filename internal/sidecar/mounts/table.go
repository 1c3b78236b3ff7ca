// Package mounts tells what is mounted on this node. It reads the mount table and never touches
// a mount itself, which may hang.
package mounts

import (
	"bytes"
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

// Table is the mounts that were there at some moment while it was read.
type Table struct{ mounts []*mountinfo.Info }

// Read takes a file in the format of /proc/self/mountinfo. Before Linux 5.8, a read can skip lines
// while other mounts change. So it reads until two reads agree, and keeps whatever any of them showed.
func Read(file string) (Table, error) {
	const mostReads = 4
	var table Table
	var last []byte
	for read := range mostReads {
		text, err := os.ReadFile(file) //nolint:gosec // the user names this file
		if err != nil {
			return Table{}, fmt.Errorf("read the mount table: %w", err)
		}
		if read > 0 && bytes.Equal(text, last) {
			break
		}
		mounts, err := parse(bytes.NewReader(text))
		if err != nil {
			return Table{}, fmt.Errorf("read the mount table %q: %w", file, err)
		}
		table.add(mounts)
		last = text
	}
	return table, nil
}

func (t *Table) add(mounts []*mountinfo.Info) {
	known := make(map[mountinfo.Info]bool, len(t.mounts))
	for _, m := range t.mounts {
		known[*m] = true
	}
	t.mounts = append(t.mounts, slices.DeleteFunc(mounts, func(m *mountinfo.Info) bool { return known[*m] })...)
}

// Mounted tells whether something is mounted at dir or below it, as some drivers stage.
func (t Table) Mounted(dir string) bool {
	return slices.ContainsFunc(t.mounts, func(m *mountinfo.Info) bool { return within(m.Mountpoint, dir) })
}

// receives tells whether mounts that another container makes at dir would show in this table.
func (t Table) receives(dir string) bool {
	m := t.covering(dir)
	return m != nil && (strings.Contains(m.Optional, "master:") || strings.Contains(m.Optional, "shared:"))
}

// origin is a file's device and its path on that device, which are the same in every container.
type origin struct {
	major, minor int
	path         string
}

func (t Table) origin(file string) origin {
	m := t.covering(file)
	if m == nil {
		return origin{}
	}
	return origin{m.Major, m.Minor, path.Join(m.Root, strings.TrimPrefix(file, m.Mountpoint))}
}

// covering is the mount that dir lies in, or nil if the table has none.
func (t Table) covering(dir string) *mountinfo.Info {
	var nearest *mountinfo.Info
	for _, m := range t.mounts {
		if within(dir, m.Mountpoint) && (nearest == nil || len(m.Mountpoint) >= len(nearest.Mountpoint)) {
			nearest = m
		}
	}
	return nearest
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
