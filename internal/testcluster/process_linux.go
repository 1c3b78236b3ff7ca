package testcluster

import "syscall"

// dieWithParent leaves no server behind when a test panics, times out or is killed.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
