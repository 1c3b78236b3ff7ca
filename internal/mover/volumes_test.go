//go:build linux

package mover_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/tree"
)

// settle waits until the sender can trust every ctime of the source, so that only its notes make it copy a file again.
func (s *swap) settle() {
	var newest time.Time
	ok(s.t, filepath.WalkDir(s.source, func(path string, _ fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err == nil && unix.Lstat(path, &stat) == nil && time.Unix(stat.Ctim.Unix()).After(newest) {
			newest = time.Unix(stat.Ctim.Unix())
		}
		return err
	}))
	eventually(s.t, "the ctimes to settle", func() bool { return time.Since(newest) > tree.Settling })
}

// wrapRsync puts scripts around the receiving rsync, which runs in the target's root.
func (s *swap) wrapRsync(before, after string) {
	rsync, err := exec.LookPath("rsync")
	ok(s.t, err)
	script := "#!/bin/sh\n[ \"$1\" = --server ] || exec " + rsync + " \"$@\"\n" +
		before + "\n" + rsync + " \"$@\" || exit\n" + after + "\n"
	// A file that this process held open for writing while another test forks could not be run.
	ok(s.t, os.WriteFile(s.folder+"/wrapper", []byte(script), 0o644))
	shell(s.t, s.folder, "mkdir bin; install wrapper bin/rsync")
	s.path = s.folder + "/bin:" + s.path
}

// mount puts a file system of its own at path.
func (s *swap) mount(path, kind, options string) {
	s.t.Helper()
	needRoot(s.t)
	if err := unix.Mount(kind, path, kind, 0, options); err != nil {
		skip(s.t, "this test needs the right to mount: "+err.Error())
	}
	s.t.Cleanup(func() { ok(s.t, unix.Unmount(path, unix.MNT_DETACH)) })
}

// sneak changes the first bytes of a file, and keeps its size and mtime.
func sneak(t testing.TB, path string) {
	t.Helper()
	info, err := os.Stat(path)
	ok(t, err)
	overwrite(t, path, 0, noise(4))
	ok(t, os.Chtimes(path, time.Time{}, info.ModTime()))
}

// mountCoarse mounts an ext4 whose small inodes keep whole seconds, up to the year 2038.
func (s *swap) mountCoarse(path string) {
	s.mountExt4(path, s.folder+"/disk", "-I 128")
}

func (s *swap) mountExt4(path, image, options string) {
	shell(s.t, s.folder, "truncate -s 16M "+image)
	device := attach(s.t, image)
	if shell(s.t, s.folder, "mkfs.ext4 -q "+options+" "+device+" >/dev/null 2>&1 && mount "+device+" "+path+" || echo failed") != "" {
		skip(s.t, "this test needs mkfs.ext4 and the right to mount")
	}
	s.t.Cleanup(func() { ok(s.t, unix.Unmount(path, unix.MNT_DETACH)) })
}

func inMemory(t testing.TB, path string) bool { return shell(t, path, "stat -f -c %T .") == "tmpfs" }

// asApplication sets the swap up as under the restricted Pod Security level, where the volumes are shared through fsGroup.
func (s *swap) asApplication() *swap {
	needRoot(s.t)
	s.user = &syscall.Credential{Uid: 1000, Gid: 1000, Groups: []uint32{2000}}
	shell(s.t, s.folder, "chown 0:2000 source target; chmod 2775 source target")
	return s
}

// attach returns a loop device for the file at path.
func attach(t testing.TB, path string) string {
	needRoot(t)
	output, err := exec.Command("losetup", "--find", "--show", path).Output()
	if err != nil {
		skip(t, "this test needs loop devices: "+err.Error())
	}
	device := strings.TrimSpace(string(output))
	t.Cleanup(func() { shell(t, "/", "losetup --detach "+device) })
	return device
}
