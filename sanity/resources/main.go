// Command resources writes the manual's page on the custom resources, from their definitions.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:generate go run .

// The paths are from this folder, where both go generate and go test run.
const (
	definitions = "../../deploy/crds/csi-ordinal.io_*.yaml"
	pageFile    = "../../docs/reference/resources.md"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "resources:", err)
		os.Exit(1)
	}
}

func run() error {
	page, err := generate()
	if err != nil {
		return err
	}
	return os.WriteFile(pageFile, []byte(page), 0o644)
}

func generate() (string, error) {
	files, err := filepath.Glob(definitions)
	if err != nil || len(files) == 0 {
		return "", fmt.Errorf("no file matches %s; run go generate ./... from the checkout's root", definitions)
	}
	parts := []string{preface}
	for _, file := range files {
		section, err := describe(file)
		if err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		parts = append(parts, section)
	}
	return strings.Join(parts, ""), nil
}
