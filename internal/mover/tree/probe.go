//go:build linux

package tree

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// Samples returns one entry for each combination of owner, special mode bits, attributes and era that a target must be able to take.
func (l Listing) Samples() Listing {
	type demand struct {
		uid, gid, special uint32
		device            bool
		names             string
		magnitude         int   // of the attributes' size
		era               int64 // some file systems keep no time before 1970 or after 2038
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
		d := demand{entry.UID, entry.GID, entry.Mode & 0o7000, entry.isDevice(), names.String(), bits.Len(size), entry.Mtime.Seconds >> 31}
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
	if err := unix.Fchmod(file, e.permissions()); err != nil {
		return refuse(mode, err)
	}
	if err := unix.Fstat(file, &got); err != nil {
		return refuse(mode, err)
	}
	if got.Uid != e.UID || got.Gid != e.GID || got.Mode&^unix.S_IFMT != e.permissions() {
		return refuse("owner "+e.owner()+" and "+mode, errors.New("the change has no effect"))
	}
	kept, err := tryMtime(file, e.Mtime)
	if err == nil && kept.time().Sub(e.Mtime.time()).Abs() > coarsestGrain {
		err = errors.New("the file system cannot keep it")
	}
	if err != nil {
		return refuse("mtime", err)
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

// maySetRoot reports whether this process may change the folder root, and give it the owner of wanted.
func maySetRoot(root string, wanted *Entry) bool {
	var present unix.Stat_t
	if user := uint32(os.Geteuid()); unix.Stat(root, &present) != nil || user != 0 && user != present.Uid {
		return false
	}
	return withScratchFile(root, func(file int) error { return unix.Fchown(file, int(wanted.UID), int(wanted.GID)) }) == nil
}
