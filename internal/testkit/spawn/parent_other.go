//go:build !linux

package spawn

import "syscall"

// tiedToParent leaves the program in its parent's process group, where Ctrl-C ends both.
func tiedToParent() *syscall.SysProcAttr { return nil }
