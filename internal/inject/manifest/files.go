package manifest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// Load reads files, folders and, for "-", stdin. Of a folder it takes the .yaml, .yml and .json
// files in the order of their names, as kubectl does.
func Load(paths []string, recursive bool, stdin io.Reader) (*Bundle, error) {
	bundle := &Bundle{}
	for _, path := range paths {
		var err error
		if path == "-" {
			err = bundle.Read("stdin", stdin)
		} else if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			err = bundle.readFolder(path, recursive)
		} else {
			err = bundle.readFile(path)
		}
		if err != nil {
			return nil, err
		}
	}
	return bundle, nil
}

func (b *Bundle) readFolder(folder string, recursive bool) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("list manifests: %w", err)
	}
	for _, entry := range entries {
		name, path := strings.ToLower(entry.Name()), filepath.Join(folder, entry.Name())
		extension := filepath.Ext(name)
		switch {
		case strings.HasPrefix(name, "."), strings.TrimSuffix(name, extension) == "kustomization":
			// Editors' and macOS's side files, and Kustomize's own, are nothing to apply.
		case entry.IsDir() && recursive:
			err = b.readFolder(path, recursive)
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, extension):
			err = b.readFile(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Bundle) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read manifests: %w", err)
	}
	defer func() { _ = file.Close() }()
	return b.Read(Printable(path), file)
}

// Printable returns s as it is if that is safe to show on a terminal, and else quoted.
func Printable(s string) string {
	if text.Safe(s) != s {
		return strconv.Quote(s)
	}
	return s
}
