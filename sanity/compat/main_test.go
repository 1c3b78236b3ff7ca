//go:build compat

package compat

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// lastRelease is the commit whose interfaces must keep working.
const lastRelease = "ee27128"

// tree is one version's source, with its programs. reference is the page that lists its annotations and metrics.
type tree struct{ source, bin, reference string }

var (
	folder  string
	current = sync.OnceValues(func() (tree, error) {
		root, err := filepath.Abs("../..")
		if err != nil {
			return tree{}, err
		}
		return tree{root, filepath.Join(folder, "current"), "docs/reference/names.md"}.build()
	})
	released = sync.OnceValues(func() (tree, error) {
		archive := filepath.Join(folder, "source.tar")
		if _, err := run("../..", "git", "archive", "--prefix=source/", "--output", archive, lastRelease); err != nil {
			return tree{}, fmt.Errorf("%w; in a shallow clone, run git fetch --unshallow first", err)
		}
		if _, err := run(folder, "tar", "-xf", archive); err != nil {
			return tree{}, err
		}
		return tree{filepath.Join(folder, "source"), filepath.Join(folder, "released"), "docs/reference.md"}.build()
	})
)

func TestMain(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "compat"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(folder)
	m.Run()
}

func (v tree) build() (tree, error) {
	_, err := run(v.source, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", v.bin+"/", "./cmd/...")
	return v, err
}

func (v tree) program(name string) string { return filepath.Join(v.bin, name) }
func (v tree) deploy() string             { return filepath.Join(v.source, "deploy") }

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
