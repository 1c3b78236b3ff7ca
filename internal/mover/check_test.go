//go:build linux

package mover_test

import (
	"net"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

func (s *swap) checkEmpty() moverapi.Job {
	job := s.job(moverapi.Check)
	job.Empty = []string{"data"}
	return job
}

func TestRefusalsNameTheirCauseAndLeaveTheTargetAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// targetSystem and options give the target a file system of its own.
		targetSystem, options string
		asApplication         bool
		script                string
		cause                 moverapi.Cause
		message               string
	}{
		"unreadable file":   {"", "", true, "touch source/a; chmod 600 source/a", moverapi.Unreadable, `read "a": permission denied`},
		"unreadable folder": {"", "", true, "mkdir -m 700 source/a", moverapi.Unreadable, `read "a"`},
		"another's file":    {"", "", true, "touch source/a", moverapi.Unownable, `user 1000 cannot give "a" its owner 0:2000`},
		"another group":     {"", "", true, "touch source/a; chown 1000:7 source/a", moverapi.Unownable, "owner 1000:7"},
		"device node":       {"", "", true, "mknod source/a c 1 3; chown 1000 source/a", moverapi.Unownable, `device node "a"`},
		"closed target":     {"", "", true, "chmod 755 target", moverapi.Unownable, "create a file as user 1000"},
		"read-only target":  {"tmpfs", "", false, "mount -o remount,ro target", moverapi.Unownable, "read-only file system"},
		"too few bytes":     {"tmpfs", "size=1m", false, "head -c 1100000 /dev/urandom >source/a", moverapi.NoRoom, "take 1.051 MiB"},
		"too few inodes":    {"tmpfs", "nr_inodes=4", false, "cd source; touch a b c d e", moverapi.NoRoom, "take 5 inodes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSwap(t)
			if c.targetSystem != "" {
				s.mount(s.target, c.targetSystem, c.options)
			}
			if c.asApplication {
				s.asApplication()
			}
			shell(t, s.folder, c.script)
			before := describe(t, s.target)
			s.start()
			for _, task := range []moverapi.Task{moverapi.Final, moverapi.Check, moverapi.Warm} {
				if volume := s.refuse(s.job(task), c.cause, c.message); volume != "data" {
					t.Errorf("the failure is about the volume %q, want data", volume)
				}
			}
			if diff := cmp.Diff(before, describe(t, s.target)); diff != "" {
				t.Errorf("the target has changed:\n%s", diff)
			}
		})
	}
}

func TestTargetWithoutAttributesIsRefusedOnlyIfTheSourceHasThem(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.mount(s.target, "ramfs", "")
	s.start().run(moverapi.Check)
	shell(t, s.source, "touch a")
	ok(t, unix.Setxattr(s.source+"/a", "user.a", nil, 0))
	s.refuse(s.job(moverapi.Check), moverapi.Unownable, `cannot give "a" its attribute "user.a"`)
	shell(t, s.source, "rm a")
	ok(t, unix.Setxattr(s.source, defaultACL, acl(7, 1234), 0))
	s.refuse(s.job(moverapi.Check), moverapi.Unownable, `cannot give "." its attribute "system.posix_acl_default"`)
}

func TestHolesAndHardLinksTakeNoRoomAndNoFileIsHeldTwice(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.mount(s.target, "tmpfs", "size=4m")
	shell(t, s.source, "head -c 3000000 /dev/urandom >big; ln big link; truncate -s 5M holes; echo end >>holes")
	s.start().succeed(s.checkEmpty())
	s.warm()
	s.run(moverapi.Check)
	overwrite(t, s.source+"/big", 0, noise(3_000_000))
	s.warm()
	shell(t, s.source, "mv big renamed")
	s.run(moverapi.Final)
	s.wantSame()
}

func TestTargetThatFillsUpDuringAPassIsNoRoom(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.mount(s.target, "tmpfs", "size=1m")
	s.wrapRsync("head -c 900000 /dev/urandom >filler", "")
	shell(t, s.source, "head -c 900000 /dev/urandom >a")
	s.start().refuse(s.job(moverapi.Warm), moverapi.NoRoom, "No space left on device")
}

func TestCheckWithNoSourceStillChecksTheTargets(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	shell(t, s.target, "mkdir -p lost+found .snapshot/hourly .zfs")
	s.sender, s.receiver = s.spawn(), s.spawn("--target=data="+s.target)
	s.succeed(s.checkEmpty())
	s.refuse(s.job(moverapi.Final), moverapi.Broken, "no source")

	shell(t, s.target, "touch lost+found/#12")
	s.refuse(s.checkEmpty(), moverapi.NotEmpty, `holds "lost+found"`)
	s.run(moverapi.Check)

	s.sender, s.receiver = s.receiver, &process{}
	s.refuse(s.checkEmpty(), moverapi.NotEmpty, `holds "lost+found"`)
	job := s.job(moverapi.Check)
	job.Empty = []string{"other"}
	s.refuse(job, moverapi.Broken, `no target "other"`)
}

func TestSourceAndTargetMustNotOverlap(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	shell(t, s.source, "mkdir -p a/b; echo data >a/file")
	before := describe(t, s.source)
	s.sender = s.spawn("--source=data=" + s.source + "/a")
	for _, target := range []string{"", "/a", "/a/b"} {
		s.receiver = s.spawn("--target=data=" + s.source + target)
		s.refuse(s.job(moverapi.Final), moverapi.Broken, "the same folder")
	}
	if diff := cmp.Diff(before, describe(t, s.source)); diff != "" {
		t.Errorf("the source has changed:\n%s", diff)
	}
}

func TestReceiverThatNeverAnswersIsUnreachable(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	ok(t, err)
	defer silent.Close()
	s := newSwap(t)
	s.sender, s.receiver = s.spawn(), &process{address: silent.Addr().String()}
	s.refuse(s.job(moverapi.Check), moverapi.Unreachable, silent.Addr().String())
}

func TestCheckFindsThatRsyncIsMissing(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.path = os.DevNull
	s.start().refuse(s.job(moverapi.Check), moverapi.Broken, "no rsync on its PATH")
}

func TestDataMustFitTheNamedSizeEvenWhereTheTargetHasRoom(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, "head -c 5000 /dev/urandom >a; ln a b; truncate -s 1G hole")
	sized := func(size int64) moverapi.Job {
		job := s.job(moverapi.Check)
		job.Sizes = map[string]int64{"data": size}
		return job
	}
	s.refuse(sized(4999), moverapi.NoRoom, "take 4.883 KiB")
	s.succeed(sized(5000))
}

func TestEmptySourceIsRefusedOnlyIfItMustHaveData(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	s.run(moverapi.Final)
	for _, task := range []moverapi.Task{moverapi.Check, moverapi.Final} {
		job := s.job(task)
		job.Filled = []string{"data"}
		s.refuse(job, moverapi.NoData, "is empty")
	}
}
