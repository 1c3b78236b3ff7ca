//go:build linux

package mover_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

var (
	firstSeed = flag.Uint64("seed", 1, "The first seed of the random trees.")
	seeds     = flag.Uint64("seeds", 4, "How many random trees to copy.")
)

func TestRandomTreesThatChangeBetweenPassesAreCopiedExactly(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			s := newSwap(t).start()
			app := &application{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, root: s.source}
			app.change(250)
			s.run(moverapi.Check)
			s.warm()
			app.change(60)
			s.settle()
			s.warm()
			app.change(60)
			if seed%2 == 0 { // this pass runs while the tree changes
				job := s.job(moverapi.Warm)
				s.until(job, func(status moverapi.Status) bool { app.change(10); return status.State != moverapi.Working })
				s.succeed(job)
			}
			s.run(moverapi.Final)
			s.wantSame()
		})
	}
}

// application changes a tree at random. Many changes fail, as a rename of a folder into itself does, and that is of no account.
type application struct {
	*rand.Rand
	t    testing.TB
	root string
	// mapped are shared mappings that stay open over the passes.
	mapped [][]byte
}

var oddNames = []string{
	"a", "b", "c", "new\nline", "-rf", "--delete", "\xff\xfe", "*", "[a-c]", "?", "#hash", ";semi", " space ", `back\slash`, `\#012`,
	"cr\r", "héllo", "a:b", "...", ".snapshot.", "$(x)", "'\"", strings.Repeat("long", 63),
}

func pick[T any](a *application, from ...T) T { return from[a.IntN(len(from))] }

func (a *application) bytes(count int) []byte {
	data := make([]byte, count)
	_, _ = rand.NewChaCha8([32]byte{byte(a.Uint32()), byte(a.Uint32())}).Read(data)
	return data
}

func (a *application) change(times int) {
	for range times {
		all, files, folders := []string{a.root + "/a"}, []string(nil), []string(nil)
		ok(a.t, filepath.WalkDir(a.root, func(path string, entry fs.DirEntry, err error) error {
			if path != a.root {
				all = append(all, path)
			}
			if entry.Type().IsRegular() {
				files = append(files, path)
			} else if entry.IsDir() && len(path) < 1000 {
				folders = append(folders, path)
			}
			return err
		}))
		switch fresh := pick(a, folders...) + "/" + pick(a, oddNames...); {
		case len(files) == 0 || a.IntN(3) == 0:
			a.create(fresh)
		case a.IntN(3) == 0:
			a.rearrange(pick(a, all...), pick(a, files...), fresh)
		case a.IntN(2) == 0:
			a.write(pick(a, files...))
		default:
			a.decorate(pick(a, pick(a, files...), pick(a, folders...)), pick(a, all...))
		}
	}
	for _, page := range a.mapped {
		page[a.IntN(len(page))]++
	}
}

func (a *application) create(path string) {
	switch a.IntN(12) {
	case 0, 1, 2:
		_ = os.Mkdir(path, 0o755)
	case 3:
		_ = os.Symlink(pick(a, "/nowhere", "../"+pick(a, oddNames...), "."), path)
	case 4:
		kind := pick[uint32](a, unix.S_IFIFO, unix.S_IFSOCK, unix.S_IFCHR)
		_ = unix.Mknod(path, kind|0o640, int(unix.Mkdev(1, pick[uint32](a, 3, 5)))) // null or zero
	default:
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return
		}
		defer file.Close()
		// A file of over a megabyte is patched in place.
		_, err = file.WriteAt(a.bytes(pick(a, 0, 1, 5000, 70_000)), pick[int64](a, 0, 0, 1<<20+a.Int64N(9000)))
		ok(a.t, err)
	}
}

func (a *application) rearrange(existing, file, fresh string) {
	switch a.IntN(9) {
	case 0, 1:
		_ = syscall.Rename(existing, fresh)
	case 2:
		_ = unix.Renameat2(unix.AT_FDCWD, existing, unix.AT_FDCWD, fresh, unix.RENAME_EXCHANGE)
	case 3, 4:
		_ = os.Link(file, fresh)
	case 5:
		_ = os.Link(existing, fresh)
	case 6: // the name leaves its hard links, and keeps its size and mtime
		if info, err := os.Stat(file); err == nil && os.Remove(file) == nil {
			ok(a.t, os.WriteFile(file, a.bytes(int(info.Size())), info.Mode()))
			ok(a.t, os.Chtimes(file, info.ModTime(), info.ModTime()))
		}
	case 7:
		_ = os.RemoveAll(existing)
		a.create(existing)
	default:
		_ = os.Remove(existing)
	}
}

func (a *application) write(path string) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	ok(a.t, err)
	offset := a.Int64N(info.Size() + 1)
	length := min(info.Size()-offset, pick[int64](a, 1, 9000, 200_000))
	switch a.IntN(7) {
	case 0:
		_, err = file.WriteAt(a.bytes(3000), info.Size())
	case 1:
		err = file.Truncate(max(info.Size()+a.Int64N(20_000)-10_000, 4096)) // never below a mapped page
	case 2:
		_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
	case 3:
		_, err = file.WriteAt(make([]byte, length), offset)
	case 4:
		if page, err := unix.Mmap(int(file.Fd()), 0, int(min(info.Size(), 4096)), unix.PROT_WRITE|unix.PROT_READ, unix.MAP_SHARED); err == nil {
			a.mapped = append(a.mapped, page)
			a.t.Cleanup(func() { ok(a.t, unix.Munmap(page)) })
		}
	default:
		_, err = file.WriteAt(a.bytes(int(length)), offset)
	}
	ok(a.t, err)
	if a.IntN(2) == 0 {
		ok(a.t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	}
}

// decorate changes what is not contents. The path is a file or a folder, and anything may be a link too.
func (a *application) decorate(path, anything string) {
	attribute := pick(a, "user.a", "user.b\nc", "user.rsync.%stat", "user.rsync.x")
	switch a.IntN(9) {
	case 0:
		_ = unix.Chmod(path, pick[uint32](a, 0o755, 0o500, 0o4755, 0o2775, 0o1777, 0o6711))
	case 1:
		_ = os.Lchown(anything, pick(a, 0, 999, 100_000), pick(a, 0, 26, 100_001))
	case 2, 3:
		_ = unix.Setxattr(path, attribute, a.bytes(pick(a, 0, 5, 200)), 0)
	case 4:
		_ = unix.Removexattr(path, pick(a, attribute, accessACL, defaultACL))
	case 5, 6:
		users := pick(a, []uint32{1234}, []uint32{7, 100_000}, nil)
		_ = unix.Setxattr(path, pick(a, accessACL, defaultACL), acl(pick[uint16](a, 4, 5, 7), users...), 0)
	case 7:
		_ = unix.Setxattr(path, "security.capability", bindCapability, 0)
	default:
		mtime := unix.NsecToTimespec(a.Int64N(2e18))
		_ = unix.UtimesNanoAt(unix.AT_FDCWD, anything, []unix.Timespec{mtime, mtime}, unix.AT_SYMLINK_NOFOLLOW)
	}
}

const accessACL, defaultACL = "system.posix_acl_access", "system.posix_acl_default"

// bindCapability is what setcap cap_net_bind_service=p stores.
var bindCapability = []byte{0, 0, 0, 2, 0, 4, 0, 0, 19: 0}

// acl returns an ACL in the kernel's form, which lets the users read.
func acl(mask uint16, users ...uint32) []byte {
	const noID = 1<<32 - 1
	data := []byte{2, 0, 0, 0}
	add := func(tag, permissions uint16, id uint32) {
		data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(data, tag), permissions), id)
	}
	add(0x01, 7, noID)
	for _, user := range users {
		add(0x02, 4, user)
	}
	add(0x04, 5, noID)
	add(0x10, mask, noID)
	add(0x20, 0, noID)
	return data
}
