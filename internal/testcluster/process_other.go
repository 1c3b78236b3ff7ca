//go:build !linux

package testcluster

import "syscall"

// dieWithParent has no equivalent outside Linux, where only Stop ends the servers.
func dieWithParent() *syscall.SysProcAttr { return nil }
