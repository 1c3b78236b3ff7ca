// Package spawn gives tests and the demo child processes that do not outlive them, and socket files.
package spawn

import (
	"os/exec"
	"runtime"
)

// Start starts cmd, and calls exited with the result of waiting for it. On Linux it dies with this process.
func Start(cmd *exec.Cmd, exited func(error)) error {
	cmd.SysProcAttr = tiedToParent()
	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so that thread is kept.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			exited(cmd.Wait())
		}
	}()
	return <-started
}
