package process_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

func TestEveryWayThatAProgramEndsIsReported(t *testing.T) {
	var builder process.Builder
	t.Cleanup(func() { must(t, builder.Remove()) })
	driver, err := builder.Build(t.Context(), "cmd/reference-driver")
	must(t, err)
	folder, err := spawn.SocketFolder()
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	socket := filepath.Join(folder, "csi.sock")
	start := func(flags ...string) (*process.Process, error) {
		return process.Start(t.Context(), socket, driver, append(flags, "--endpoint", socket, "--root", folder, "--node-id", "node-a")...)
	}

	if _, err := start("--zone-file", filepath.Join(folder, "missing")); err == nil || !strings.Contains(err.Error(), "read --zone-file") {
		t.Errorf("start with a wrong flag = %v, want the program's own message", err)
	}

	killed, err := start("--zone", "zone-a")
	must(t, err)
	killed.Kill()
	if err := killed.Stop(); err == nil {
		t.Error("stop after a crash = nil, want an error")
	}

	// The killed program's socket is still there, and must not pass for this one's.
	restarted, err := start("--zone", "zone-a")
	must(t, err)
	must(t, restarted.Stop())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
