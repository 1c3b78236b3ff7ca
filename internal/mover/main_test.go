//go:build linux

package mover_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
	"github.com/csi-ordinal/csi-ordinal/internal/mover"
)

// roleVariable makes the test binary a mover, which listens on descriptor 3.
const roleVariable = "MOVER_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "confine":
		fmt.Fprintln(os.Stderr, confine())
		os.Exit(1)
	case "serve":
		file := os.NewFile(3, "listener")
		listener, err := net.FileListener(file)
		if err != nil {
			panic(err)
		}
		_ = file.Close()
		os.Exit(command.Main("ordinal-mover", "", &mover.Program{Listener: listener}))
	}
	// Most of these tests wait for a clock or a disk, so more of them can run than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// confine starts this program again with only the capabilities that the controller gives a mover that is root.
func confine() error {
	runtime.LockOSThread()
	kept := []uintptr{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_SETFCAP, unix.CAP_MKNOD}
	for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
		if !slices.Contains(kept, capability) {
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) // an older kernel does not know them all
		}
	}
	if err := os.Setenv(roleVariable, "serve"); err != nil {
		return err
	}
	return syscall.Exec("/proc/self/exe", os.Args, os.Environ())
}

func isRoot() bool { return os.Geteuid() == 0 }

func skip(t testing.TB, reason string) {
	t.Helper()
	t.Skip(reason) //nolint:forbidigo // not every machine allows mounts, loop devices and FUSE
}

func skipOutsideCI(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("ORDINAL_CI") != "" {
		t.Fatal(reason)
	}
	skip(t, reason)
}

func needRsync(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("rsync"); err != nil {
		skipOutsideCI(t, "this test needs rsync on the PATH")
	}
}

func needRoot(t testing.TB) {
	t.Helper()
	if !isRoot() {
		skipOutsideCI(t, "this test needs root")
	}
}

// shell runs a script in folder, and returns what it prints.
func shell(t testing.TB, folder, script string) string {
	t.Helper()
	sh := exec.Command("sh", "-ec", script)
	sh.Dir = folder
	output, err := sh.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
