// Package endpoint reads the addresses of CSI sockets and listens on them.
package endpoint

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// maxPath is the longest name that fits sockaddr_un on Linux.
const maxPath = 107

// Parse returns the socket file that address names. It takes every spelling that drivers and
// sidecars use: /x, unix:/x, unix:///x, and unix://x, which most drivers read as /x.
func Parse(address string) (string, error) {
	file := address
	scheme, rest, found := strings.Cut(address, ":")
	if found && !strings.Contains(scheme, "/") {
		if !strings.EqualFold(scheme, "unix") {
			return "", fmt.Errorf("address %.256q is not a Unix socket; write it as unix:///path/to/csi.sock", address)
		}
		file = rest
		if relative, ok := strings.CutPrefix(rest, "//."); ok && (strings.HasPrefix(relative, "/") || strings.HasPrefix(relative, "./")) {
			file = "." + relative
		}
	}
	switch {
	case address == "":
		return "", errors.New("the address is empty; write it as unix:///path/to/csi.sock")
	case file == "" || strings.HasSuffix(file, "/") || path.Base(file) == "." || path.Base(file) == "..":
		return "", fmt.Errorf("address %.256q names no socket file; write it as unix:///path/to/csi.sock", address)
	case strings.ContainsRune(file, 0) || strings.HasPrefix(path.Clean(file), "@"):
		return "", fmt.Errorf("address %.256q is not a file name; write it as unix:///path/to/csi.sock", address)
	case len(path.Clean(file)) > maxPath:
		return "", fmt.Errorf("address %.256q is longer than the %d bytes that a socket's path may have; choose a shorter folder", address, maxPath)
	}
	return path.Clean(file), nil
}
