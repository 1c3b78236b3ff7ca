//go:build linux

package mover_test

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

func TestOneProcessCopiesAFolderAndADeviceCold(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, chunk, chunk)
	disk, copied := s.source, s.target
	s.source, s.target = s.folder+"/source", s.folder+"/target"
	shell(t, s.source, "mkdir a; echo data >a/b; touch -d '2100-01-01 00:00:00.5' a; chmod 750 .")
	s.startInProcess("--source=data="+s.source, "--target=data="+s.target, "--source=wal="+disk, "--target=wal="+copied)
	got := s.run(moverapi.Final)
	s.wantSame()
	wantSameBytes(t, disk, copied)
	want := moverapi.Progress{Pass: 1, TotalFiles: 3, Files: 3, TotalBytes: chunk + 5, Bytes: chunk + 5, BytesPerSecond: got.BytesPerSecond}
	if got != want || got.BytesPerSecond == 0 {
		t.Errorf("progress = %+v, want %+v", got, want)
	}
}

func TestOnlyAFileWithHolesGetsHoles(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, `mkdir a b; head -c 2M /dev/zero >a/zeros; truncate -s 64M a/holes; echo end >>a/holes; ln a/holes b/link
		chmod 500 a`)
	t.Cleanup(func() { shell(t, s.folder, "chmod -R u+w .") })
	if shell(t, s.source, "sync a/zeros; du -k a/zeros | cut -f1") != "2048" {
		skip(t, "this test needs a file system that does not compress")
	}
	s.run(moverapi.Final)
	s.wantSame()
	if got := shell(t, s.target, "du -m a/zeros a/holes | cut -f1 | xargs"); got != "2 1" {
		t.Errorf("the zeros and the holes take %s MiB, want 2 and 1", got)
	}
}

func TestFinalCopiesWhatChangedUnseenAndNothingElse(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, `mkdir one two; for f in still sneaked one/f two/f; do head -c 8192 /dev/urandom >$f; done
		touch -r one/f two/f`)
	page := mapPage(t, s.source+"/mapped")
	page[0]++
	s.settle()
	if got := s.warm(); got.FinalPass <= 0 {
		t.Errorf("progress = %+v, want an estimate of the final pass", got)
	}
	page[1]++
	sneak(t, s.source+"/sneaked")
	shell(t, s.source, "mv one three; mv two one; mv three two")
	inode := shell(t, s.target, "stat -c '%i %z' still")
	s.run(moverapi.Final)
	s.wantSame()
	if shell(t, s.target, "stat -c '%i %z' still") != inode && !inMemory(t, s.source) {
		t.Error("Final copied a file that had not changed")
	}
}

// Each source has a file system of its own, so that no other flush takes the place of the sender's.
func TestSecondWriteToAMappedPageIsCopied(t *testing.T) {
	t.Parallel()
	for name, mount := range map[string]func(*swap){
		"ext4, where only a flush makes it show": func(s *swap) { s.mountExt4(s.source, s.folder+"/disk", "-I 256") },
		"tmpfs, where it never shows":            func(s *swap) { s.mount(s.source, "tmpfs", "") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSwap(t)
			mount(s)
			page := mapPage(t, s.source+"/a")
			page[0]++
			s.settle()
			s.start().warm()
			page[1]++
			s.run(moverapi.Final)
			s.wantSame("./lost+found")
		})
	}
}

// mapPage makes a file of one page, and maps it until the test ends.
func mapPage(t testing.TB, path string) []byte {
	ok(t, os.WriteFile(path, noise(4096), 0o644))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	ok(t, err)
	defer file.Close()
	page, err := unix.Mmap(int(file.Fd()), 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	ok(t, err)
	t.Cleanup(func() { ok(t, unix.Munmap(page)) })
	return page
}

func TestWriteInTheSameSecondIsCopiedFromAFileSystemThatKeepsSeconds(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.mountCoarse(s.source)
	s.start()
	write := func() time.Time {
		ok(t, os.WriteFile(s.source+"/a", noise(10), 0o644))
		info, err := os.Stat(s.source + "/a")
		ok(t, err)
		return info.ModTime()
	}
	eventually(t, "a pass between two writes of one second", func() bool {
		earlier, first := write(), time.Time{}
		eventually(t, "the start of a second", func() bool { first = write(); return first.After(earlier) })
		s.warm()
		return write().Equal(first)
	})
	s.run(moverapi.Final)
	s.wantSame("./lost+found")
}

func TestTargetThatKeepsSecondsIsAcceptedUnlessATimeIsOutOfItsRange(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.mountCoarse(s.target)
	shell(t, s.source, "touch -d '2020-01-01 00:00:00.9' a")
	s.start().succeed(s.checkEmpty())
	s.run(moverapi.Final)
	shell(t, s.source, "touch -d 2100-01-01 a")
	s.refuse(s.job(moverapi.Check), moverapi.Unownable, `cannot give "a" its mtime`)
}

func TestApplicationsUserCopiesReadOnlyFilesAndFolders(t *testing.T) {
	t.Parallel()
	s := newSwap(t).asApplication()
	shell(t, s.folder, "mkdir -m 700 source/lost+found target/lost+found; chmod 2770 source")
	const handOver = "; chown -R 1000 ro*; chmod -R a-w ro*"
	shell(t, s.source, `mkdir -p ro/gone/deep ro/file; touch ro/gone/deep/a ro/file/a ro/small; head -c 2000000 /dev/urandom >ro/big
		mkfifo ro/fifo; ln -s big ro/link; chgrp 1000 ro/small`+handOver+"; chmod g+s,u+s ro/small")
	ok(t, unix.Setxattr(s.source+"/ro/big", "user.a", []byte("1"), 0))
	ok(t, unix.Setxattr(s.source+"/ro", defaultACL, acl(5, 1234), 0))
	s.start().succeed(s.checkEmpty())
	s.warm()
	sneak(t, s.source+"/ro/big")
	ok(t, unix.Setxattr(s.source+"/ro/big", "user.a", []byte("2"), 0))
	shell(t, s.source, "rm -r ro/gone ro/file; touch ro/file ro/new"+handOver)
	s.run(moverapi.Final)
	s.wantSame(".", "./lost+found")
}

func TestStoragesOwnFoldersAreNeitherCopiedNorDeleted(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, "mkdir -p .zfs/a lost+found sub/.snapshot; touch lost+found/#12")
	shell(t, s.target, "mkdir -p .snapshot/b lost+found extra")
	s.run(moverapi.Final)
	s.wantSame("./.zfs", "./.zfs/a", "./.snapshot", "./.snapshot/b")
	shell(t, s.source, "rm -r lost+found")
	s.run(moverapi.Final)
	if got := shell(t, s.target, "find . | LC_ALL=C sort | xargs"); got != ". ./.snapshot ./.snapshot/b ./lost+found ./sub ./sub/.snapshot" {
		t.Errorf("the target holds %s", got)
	}
}

func TestSELinuxLabelsAreLeftAsTheyAre(t *testing.T) {
	t.Parallel()
	needRoot(t)
	s := newSwap(t).start()
	shell(t, s.folder, "for side in source target; do head -c 2000000 /dev/urandom >$side/a; done")
	for _, root := range []string{s.source, s.target} {
		if err := unix.Setxattr(root+"/a", "security.selinux", []byte(root), 0); err != nil {
			skip(t, "this test needs the right to set any SELinux label")
		}
	}
	s.run(moverapi.Final)
	label := make([]byte, len(s.target))
	if _, err := unix.Getxattr(s.target+"/a", "security.selinux", label); err != nil || string(label) != s.target {
		t.Errorf("the target's label is %q, %v; want %q", label, err, s.target)
	}
}

func TestSourceIsNotTouched(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, "mkdir a; echo data >a/b; touch -a -d 2001-01-01 . a a/b")
	const times = "stat -c '%n %x %y %z' . a a/b"
	before := shell(t, s.source, times)
	s.run(moverapi.Check)
	s.warm()
	s.run(moverapi.Final)
	if diff := cmp.Diff(before, shell(t, s.source, times)); diff != "" {
		t.Errorf("the source's times have changed:\n%s", diff)
	}
}

func TestUnusualTimesAndACLsAreCopied(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, "mkdir folder; touch masked; touch -d @0 zero; touch -d '1960-01-01 00:00:00.25' early; touch -d @-1 last")
	ok(t, unix.Setxattr(s.source+"/masked", accessACL, acl(4), 0))
	ok(t, unix.Setxattr(s.source+"/folder", defaultACL, acl(5), 0))
	ok(t, unix.Setxattr(s.target, defaultACL, acl(7, 1234), 0))
	s.run(moverapi.Final)
	s.wantSame()
}
