package spawn

import "syscall"

// tiedToParent keeps Ctrl-C from the program, so that its parent can stop things in order, and
// kills it if the parent dies first.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
