package sanity

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

var builder process.Builder

func TestMain(m *testing.M) {
	var err error
	code := 0
	if job := os.Getenv(suiteVariable); job != "" {
		err = runSuiteHere(job)
	} else {
		code = m.Run()
		err = builder.Remove()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs the command until the test ends, and returns the socket that it gave to socketFlag.
func serve(t *testing.T, command, socketFlag string, args ...string) string {
	t.Helper()
	program, err := builder.Build(t.Context(), "cmd/"+command)
	must(t, err)
	folder, err := spawn.SocketFolder()
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	socket := filepath.Join(folder, "csi.sock")
	running, err := process.Start(t.Context(), socket, program, append(args, socketFlag, "unix://"+socket)...)
	must(t, err)
	t.Cleanup(func() {
		must(t, running.Stop())
		if output := running.Output(); t.Failed() && output != "" {
			t.Logf("%s wrote:\n%s", command, output)
		}
	})
	return socket
}

func startReferenceDriver(t *testing.T, flags ...string) (socket string) {
	t.Helper()
	return serve(t, "reference-driver", "--endpoint", append(flags, "--root", t.TempDir(), "--node-id", "node-a", "--zone", "zone-a")...)
}

func startProxy(t *testing.T, driverSocket, ledger string) (socket string) {
	t.Helper()
	return serve(t, "ordinal-proxy", "--listen", "--csi-address", "unix://"+driverSocket, "--node-name", "node-a", "--ledger", ledger)
}
