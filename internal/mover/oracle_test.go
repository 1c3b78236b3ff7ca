//go:build linux

package mover_test

import (
	"crypto/md5"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

// describe returns a line for everything at and below root. It shares no code with the product's verification.
func describe(t testing.TB, root string) map[string]string {
	t.Helper()
	lines, names := map[string]string{}, map[uint64][]string{}
	var visit func(name string)
	visit = func(name string) {
		path := root + "/" + name
		info, err := os.Lstat(path)
		ok(t, err)
		stat := info.Sys().(*syscall.Stat_t)
		line := fmt.Sprintf("%v %d:%d %v %q", info.Mode(), stat.Uid, stat.Gid, info.ModTime().UTC(), attributesOf(t, path))
		switch info.Mode().Type() {
		case os.ModeDir:
			children, err := os.ReadDir(path)
			ok(t, err)
			for _, child := range children {
				visit(name + "/" + child.Name())
			}
		case os.ModeSymlink:
			target, err := os.Readlink(path)
			ok(t, err)
			line += " -> " + target
		case 0:
			data, err := os.ReadFile(path)
			ok(t, err)
			line += fmt.Sprintf(" %d bytes %x", len(data), md5.Sum(data))
		default:
			line += fmt.Sprint(" device ", stat.Rdev)
		}
		lines[name], names[stat.Ino] = line, append(names[stat.Ino], name)
	}
	visit(".")
	for _, group := range names {
		for _, name := range group {
			lines[name] += fmt.Sprintf(" names %q", group)
		}
	}
	return lines
}

func attributesOf(t testing.TB, path string) (attributes []string) {
	buffer := make([]byte, 4096)
	length, err := unix.Llistxattr(path, buffer)
	ok(t, err)
	for name := range strings.SplitSeq(string(buffer[:length]), "\x00") {
		if name != "" && name != "security.selinux" {
			length, err := unix.Lgetxattr(path, name, buffer)
			ok(t, err)
			attributes = append(attributes, name+"="+string(buffer[:length]))
		}
	}
	slices.Sort(attributes)
	return attributes
}

// wantSame fails unless the target is the same as the source in everything but the paths in except.
func (s *swap) wantSame(except ...string) {
	s.t.Helper()
	source, target := describe(s.t, s.source), describe(s.t, s.target)
	for _, name := range except {
		delete(source, name)
		delete(target, name)
	}
	if diff := cmp.Diff(source, target); diff != "" {
		s.t.Fatalf("the copy differs (-source +target):\n%s", diff)
	}
}
