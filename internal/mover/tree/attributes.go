//go:build linux

package tree

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
	// longestAttribute is Linux's limit on a value, and on a file's list of names.
	longestAttribute = 64 << 10
)

// isCopied leaves out the SELinux label, which the node gives to each mount, and what only one kind of file system understands.
func isCopied(name string) bool {
	return name == accessACL || name == defaultACL || name != "security.selinux" && !strings.HasPrefix(name, "system.")
}

// readAttributes returns the attributes of path that are copied. It uses buffer, of longestAttribute bytes, as scratch space.
func readAttributes(path string, buffer []byte) ([]Attribute, error) {
	// Most files have none. Asking for the length alone spares the kernel a buffer.
	length, err := unix.Llistxattr(path, nil)
	if err == nil && length > 0 {
		length, err = unix.Llistxattr(path, buffer)
	}
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	} else if err != nil || length == 0 {
		return nil, err
	}
	names := strings.Split(string(buffer[:length-1]), "\x00")
	slices.Sort(names)
	var attributes []Attribute
	for _, name := range names {
		if !isCopied(name) {
			continue
		}
		length, err := unix.Lgetxattr(path, name, buffer)
		if errors.Is(err, unix.ENODATA) {
			continue
		} else if err != nil {
			return nil, err
		}
		attributes = append(attributes, Attribute{name, string(buffer[:length])})
	}
	return attributes, nil
}

// writeAttributes gives path exactly the wanted attributes.
func writeAttributes(path string, wanted []Attribute) error {
	present, err := readAttributes(path, make([]byte, longestAttribute))
	if err != nil {
		return err
	}
	for _, attribute := range present {
		if !slices.Contains(wanted, attribute) {
			if err := unix.Lremovexattr(path, attribute.Name); err != nil {
				return err
			}
		}
	}
	for _, attribute := range wanted {
		if !slices.Contains(present, attribute) {
			if err := unix.Lsetxattr(path, attribute.Name, []byte(attribute.Value), 0); err != nil {
				return err
			}
		}
	}
	return nil
}
