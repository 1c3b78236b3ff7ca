//go:build linux

package tree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// Samples returns one entry for each combination of owner, special mode bits and attributes that a target must be able to take.
func (l Listing) Samples() Listing {
	type demand struct {
		uid, gid, special uint32
		device            bool
		names             string
		magnitude         int // of the attributes' size
	}
	var samples Listing
	seen := map[demand]bool{}
	for i := range l {
		entry := &l[i]
		var names strings.Builder
		var size uint
		for _, attribute := range entry.Attributes {
			names.WriteString(attribute.Name + "\x00")
			size += uint(len(attribute.Value))
		}
		d := demand{entry.UID, entry.GID, entry.Mode & 0o7000, entry.isDevice(), names.String(), bits.Len(size)}
		if !seen[d] {
			seen[d] = true
			samples = append(samples, *entry)
		}
	}
	return samples
}

// CheckOwnable returns Unownable unless this process can make files like the samples in root.
// It tries, since the answer depends on capabilities, user namespaces, the file system and its server.
func CheckOwnable(root string, samples Listing) error {
	for i := range samples {
		if samples[i].Path == Root && !maySetRoot(root, &samples[i]) {
			continue
		}
		if err := withScratchFile(root, samples[i].imitate); err != nil {
			return err
		}
		if samples[i].isDevice() {
			if err := tryDevice(root, &samples[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Entry) imitate(file int) error {
	refuse := func(what string, err error) error {
		return fail.With(moverapi.Unownable, "user %d cannot give %q its %s on the target: %v", os.Geteuid(), e.Path, what, err)
	}
	if err := unix.Fchown(file, int(e.UID), int(e.GID)); err != nil {
		return refuse("owner "+e.owner(), err)
	}
	for _, attribute := range e.Attributes {
		name := attribute.Name
		if name == defaultACL { // only a folder can have one
			name = accessACL
		}
		err := unix.Fchmod(file, 0o600) // an ACL may have taken away the right to set attributes
		if err == nil {
			err = unix.Fsetxattr(file, name, []byte(attribute.Value), 0)
		}
		if err != nil {
			return refuse(fmt.Sprintf("attribute %q", attribute.Name), err)
		}
	}
	mode := fmt.Sprintf("mode %04o", e.permissions())
	var got unix.Stat_t
	if err := errors.Join(unix.Fchmod(file, e.permissions()), unix.Fstat(file, &got)); err != nil {
		return refuse(mode, err)
	}
	if got.Uid != e.UID || got.Gid != e.GID || got.Mode&^unix.S_IFMT != e.permissions() {
		return refuse("owner "+e.owner()+" and "+mode, errors.New("the change has no effect"))
	}
	return nil
}

func tryDevice(root string, device *Entry) error {
	defer keepMtime(root)()
	path := scratchPath(root)
	if err := unix.Mknod(path, device.kind(), int(device.DeviceNumber)); err != nil {
		return fail.With(moverapi.Unownable, "user %d cannot make the device node %q on the target: %v", os.Geteuid(), device.Path, err)
	}
	return unix.Unlink(path)
}

// Grain proves that root can be written to, and returns the steps in which its file system keeps times.
func Grain(root string) (grain time.Duration, err error) {
	err = withScratchFile(root, func(file int) error {
		path := fmt.Sprintf("/proc/self/fd/%d", file)
		set := Time{1_000_000_001, 999_999_999}
		var got unix.Stat_t
		if err := errors.Join(setMtime(path, set), unix.Fstat(file, &got)); err != nil {
			return fail.Writing("set a file's mtime", err)
		}
		grain = set.time().Sub(timeOf(got.Mtim).time()).Abs() + time.Nanosecond
		if grain > 2*time.Second {
			return fail.With(moverapi.Unownable, "the target does not keep the mtime that a file is given")
		}
		return nil
	})
	return grain, err
}

// withScratchFile calls use with an open file in root, and leaves no trace of it.
func withScratchFile(root string, use func(file int) error) error {
	const flags = unix.O_RDWR | unix.O_CLOEXEC
	file, err := unix.Open(root, flags|unix.O_TMPFILE, 0o600)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EISDIR) { // NFS, for one, has no files without names
		defer keepMtime(root)()
		path := scratchPath(root)
		if file, err = unix.Open(path, flags|unix.O_CREAT|unix.O_EXCL, 0o600); err == nil {
			defer os.Remove(path)
		}
	}
	if err != nil {
		return fail.Writing(fmt.Sprintf("create a file as user %d", os.Geteuid()), err)
	}
	defer func() { _ = unix.Close(file) }()
	return use(file)
}

func scratchPath(root string) string { return root + "/.ordinal-mover-" + rand.Text() }

// keepMtime returns a function that puts the folder's mtime back, if this process may.
func keepMtime(folder string) func() {
	var before unix.Stat_t
	if unix.Stat(folder, &before) != nil {
		return func() {}
	}
	return func() { _ = setMtime(folder, timeOf(before.Mtim)) }
}

// maySetRoot reports whether this process may change the folder root, and give it the owner of wanted.
func maySetRoot(root string, wanted *Entry) bool {
	var present unix.Stat_t
	if user := uint32(os.Geteuid()); unix.Stat(root, &present) != nil || user != 0 && user != present.Uid {
		return false
	}
	return withScratchFile(root, func(file int) error { return unix.Fchown(file, int(wanted.UID), int(wanted.GID)) }) == nil
}
