//go:build compat

package compat

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// lastRelease is the commit whose interfaces must keep working.
const lastRelease = "ee27128"

// tree is one version's source, with its programs.
type tree struct{ source, bin string }

var released, current tree

func TestMain(m *testing.M) {
	if err := withTrees(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withTrees(m *testing.M) error {
	folder, err := os.MkdirTemp("", "compat")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	root, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	released = tree{filepath.Join(folder, "source"), filepath.Join(folder, "released")}
	current = tree{root, filepath.Join(folder, "current")}
	archive := filepath.Join(folder, "source.tar")
	if _, err := run(root, "git", "archive", "--prefix=source/", "--output", archive, lastRelease); err != nil {
		return fmt.Errorf("%w; in a shallow clone, run git fetch --unshallow first", err)
	}
	if _, err := run(folder, "tar", "-xf", archive); err != nil {
		return err
	}
	for _, version := range []tree{released, current} {
		if _, err := run(version.source, "go", "build", "-buildvcs=false", "-o", version.bin+"/", "./cmd/..."); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}

// run returns what a program prints to either stream.
func run(folder, program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return string(output), nil
}

func (v tree) read(t *testing.T, file string) []byte {
	t.Helper()
	return rig.Must(os.ReadFile(filepath.Join(v.source, file)))(t)
}
