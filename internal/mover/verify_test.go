//go:build linux

package mover_test

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

func TestVerificationCatchesABugInTheCopy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ bug, message string }{
		"missing":    {"rm symlink", `"symlink" is missing on the target`},
		"no file":    {"rm a", `on the target, read "a": no such file`},
		"extra":      {"touch z", `"z" is on the target, but not on the source`},
		"type":       {"rm symlink; mkfifo symlink", `"symlink" has another type`},
		"not a file": {"rm a; mkfifo a", `read "a": not a regular file`},
		"size":       {"echo >>a", `"a" has size 4 on the source and 5`},
		"mode":       {"chmod u-s a", `"a" has mode 4755 on the source and 0755`},
		"owner":      {"chgrp 7 b", `"b" has owner 0:0 on the source and 0:7`},
		"mtime":      {"touch -d '2020-01-01 00:00:00.000000001' a", `"a" has mtime`},
		"symlink":    {"ln -sf b symlink; touch -h -r a symlink", `"symlink" has another link target`},
		"hard link":  {"rm c; cp -p b c", `"c" has other hard links`},
		"attribute":  {"cat marked >new; touch -r marked new; chmod 644 new; mv new marked", `"marked" has other extended attributes`},
		"contents":   {"echo TWO >b; touch -r a b", `"b" has other contents`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "owner" {
				needRoot(t)
			}
			s := newSwap(t)
			shell(t, s.source, `echo one >a; chmod 4755 a; echo two >b; ln b c; ln -s a symlink; touch marked; chmod 644 marked
				touch -h -d 2020-01-01 *`)
			ok(t, unix.Setxattr(s.source+"/marked", "user.a", nil, 0))
			s.wrapRsync("", c.bug)
			s.start().refuse(s.job(moverapi.Final), moverapi.Differs, c.message)
		})
	}
}

func TestDamageToAnUnchangedFileIsFoundByVerifyAllAndThenRepaired(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, "echo data >a")
	if inMemory(t, s.source) {
		skip(t, "this test needs a TMPDIR on a disk")
	}
	s.settle()
	s.warm()
	sneak(t, s.target+"/a")
	final := s.job(moverapi.Final)
	final.VerifyAll = true
	s.refuse(final, moverapi.Differs, `"a" has other contents`)
	s.run(moverapi.Final)
	s.wantSame()
}

func TestFinalFailsIfTheSourceChangesWhileItRuns(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	shell(t, s.source, "echo data >a")
	s.wrapRsync("", "echo DATA >../source/a; touch -r a ../source/a")
	s.start().refuse(s.job(moverapi.Final), moverapi.Differs, `"a" changed on the source`)
}

func TestWarmToleratesAFileThatVanishesAndFinalDoesNot(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.wrapRsync("rm -f ../source/a", "")
	shell(t, s.source, "touch a b")
	s.start().warm()
	shell(t, s.source, "touch a")
	s.refuse(s.job(moverapi.Final), moverapi.Differs, "changed on the source")
}

func TestWarmDoesNotTolerateADiskError(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	s.wrapRsync("", `echo 'rsync: close failed on "a": Input/output error (5)' >&2; exit 23`)
	shell(t, s.source, "touch a")
	s.start().refuse(s.job(moverapi.Warm), moverapi.Broken, "Input/output error")
}

func TestFileReadWhileItsFolderWasRenamedAwayAndBackIsCopiedAgain(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	shell(t, s.source, "mkdir one two; echo one >one/f; echo two >two/f; touch -r one/f two/f; touch -r one two")
	const exchange = "[ -e ../done ] || (cd ../source; mv one three; mv two one; mv three two)"
	s.wrapRsync(exchange, exchange+"; touch ../done")
	s.settle()
	s.start().warm()
	s.run(moverapi.Final)
	s.wantSame()
}

func TestWriteThatTheTargetsDiskHasLostFailsEveryLaterJob(t *testing.T) {
	t.Parallel()
	s := newSwap(t)
	shell(t, s.folder, "mkdir thin; head -c 6000000 /dev/urandom >source/a")
	s.mount(s.folder+"/thin", "tmpfs", "size=3m")
	s.mountExt4(s.target, s.folder+"/thin/disk", "-O ^has_journal")
	s.start()
	for _, task := range []moverapi.Task{moverapi.Warm, moverapi.Final} {
		if got := s.result(s.job(task)); got.Failure == nil || !strings.Contains(got.Failure.Message, "flush the files") {
			t.Fatalf("%s ended as %s with %v, want a failed flush", task, got.State, got.Failure)
		}
		shell(t, s.folder, "mount -o remount,size=20m thin")
	}
}

func TestLateRequestStartsNoPassOverAVerifiedTarget(t *testing.T) {
	t.Parallel()
	s := newSwap(t).start()
	shell(t, s.source, "echo data >a")
	final := s.job(moverapi.Final)
	verified := s.succeed(final)
	late := final
	late.Task = moverapi.Warm
	if after := s.succeed(late); after.Pass != verified.Pass {
		t.Errorf("the mover is at pass %d, after it has verified pass %d", after.Pass, verified.Pass)
	}
}

// A mover's read-only NFS mount has a cache of its own, which a write through the member's mount does not reach. So has bindfs.
func TestFinalSeesAWriteThatTheSourcesMountHasNotNoticed(t *testing.T) {
	t.Parallel()
	needRoot(t)
	s := newSwap(t)
	shell(t, s.folder, "mkdir server; echo data >server/a")
	if shell(t, s.folder, "bindfs -r -o attr_timeout=600,entry_timeout=600 server source >/dev/null 2>&1 || echo failed") != "" {
		skip(t, "this test needs bindfs and FUSE")
	}
	t.Cleanup(func() { ok(t, unix.Unmount(s.source, unix.MNT_DETACH)) })
	s.start().settle()
	s.warm()
	shell(t, s.source, "stat a")
	shell(t, s.folder, "echo more >>server/a")
	s.run(moverapi.Final)
	if got := shell(t, s.target, "cat a"); !strings.Contains(got, "more") {
		t.Errorf("the copy has %q, and lacks the last write", got)
	}
}
