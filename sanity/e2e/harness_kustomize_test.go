//go:build e2e

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

// kustomize builds one of testdata's templates for a kustomization.yaml, beside the folders base
// and testdata. The driver is nil for a template that is not about one.
func kustomize(name string, d *driver, base fs.FS) (string, error) {
	dir, err := os.MkdirTemp("", "overlay-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(os.CopyFS(filepath.Join(dir, "base"), base), os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("testdata"))); err != nil {
		return "", err
	}
	overlay, err := template.New(name).Funcs(template.FuncMap{"checksum": imageChecksum}).ParseFiles(filepath.Join("testdata", name))
	if err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(dir, "kustomization.yaml"))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := overlay.Execute(file, d); err != nil {
		return "", err
	}
	return admin.Kubectl("kustomize", dir)
}

func imageChecksum(image string) (string, error) {
	sum, err := os.ReadFile(labFile("images", image))
	return strings.TrimSpace(string(sum)), err
}
