package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

var builder process.Builder

func TestMain(m *testing.M) {
	code := m.Run()
	if err := builder.Remove(); err != nil {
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

// command is the demo with no PATH, away from the checkout. The test fails if it leaves anything in tempDir.
func command(t *testing.T, tempDir string) *exec.Cmd {
	t.Helper()
	var demo string
	for _, mainPackage := range []string{"cmd/" + proxyProgram, "cmd/" + driverProgram, "sanity/demo"} {
		var err error
		demo, err = builder.Build(t.Context(), mainPackage)
		must(t, err)
	}
	t.Cleanup(func() {
		if left, err := os.ReadDir(tempDir); err != nil || len(left) > 0 {
			t.Errorf("the demo left %v, %v", left, err)
		}
	})
	cmd := exec.CommandContext(t.Context(), demo)
	cmd.Dir, cmd.Env = tempDir, append(process.Environment(), "TMPDIR="+tempDir, "PATH=")
	return cmd
}

// shortFolder is short enough that the demo really works in it.
func shortFolder(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("/tmp", "demo")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	return folder
}

func TestDemoShowsTheThreeJobsOnOneScreen(t *testing.T) {
	output, err := command(t, shortFolder(t)).CombinedOutput()
	t.Logf("\n%s", output)
	must(t, err)
	lines := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if len(lines) >= 24 {
		t.Errorf("%d lines, want under 24", len(lines))
	}
	for _, line := range lines {
		if len(line) >= 100 {
			t.Errorf("%d columns, want under 100: %s", len(line), line)
		}
	}
	note := regexp.QuoteMeta(regexp.MustCompile(`"db-0 was here at [0-9:]+"`).FindString(string(output)))
	rest := strings.Join(strings.Fields(string(output)), " ")
	for _, want := range []string{
		`db-0 data-db-0 vol-\w+ zone-a Created`,
		`db-1 data-db-1 vol-\w+ zone-b Created`,
		`db-2 data-db-2 vol-\w+ zone-a Created`,
		`node-1 mounts db-0's volume and writes ` + note,
		`node-2 is refused: FailedPrecondition: .*?"node-1"`,
		`node-2 is admitted and reads ` + note,
		`db-0 data-db-0 vol-\w+ zone-a Deleted`,
		`db-0 data-db-0 vol-\w+ zone-b Created nightly-data-db-0`,
		`node-3 in zone-b mounts the new volume and reads ` + note + `$`,
	} {
		found := regexp.MustCompile(want).FindStringIndex(rest)
		if found == nil {
			t.Fatalf("the output does not go on with %s", want)
		}
		rest = rest[found[1]:]
	}
}

func TestDemoRunsWithALongTempDir(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	must(t, os.Mkdir(long, 0o700))
	if output, err := command(t, long).CombinedOutput(); err != nil {
		t.Errorf("demo: %v\n%s", err, output)
	}
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	cmd := command(t, shortFolder(t))
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	_, err = bufio.NewReader(output).ReadString('\n') // every process is running by now
	must(t, err)
	must(t, cmd.Process.Signal(os.Interrupt))
	t.Log("exit:", cmd.Wait()) // it may have got to the end first
}

func TestDemoNamesAMissingProgram(t *testing.T) {
	cmd := command(t, shortFolder(t))
	alone := filepath.Join(t.TempDir(), "demo")
	must(t, os.Link(cmd.Path, alone))
	cmd.Path = alone
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), proxyProgram+" is not in") {
		t.Errorf("demo = %v, %q; want it to name %s", err, output, proxyProgram)
	}
}
