//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/template"

	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

// The drivers that most tests share. A test that changes or restarts its driver declares its own.
var (
	bare    = &driver{ID: "bare"}
	wrapped = &driver{ID: "wrapped", Wrapped: true}
)

// driver is one copy of deploy/reference, with its own name, namespace, classes and storage.
// It is installed by the first test that uses it, and stays until the lab goes down.
// The exported fields are read by testdata/overlay.yaml.
type driver struct {
	ID             string
	Wrapped        bool
	AttachRequired bool

	// Flags come after those in deploy/reference, and so override them.
	DriverFlags      []string
	ProxyFlags       []string
	ProvisionerFlags []string

	installed sync.Once
	err       error
}

// name is also the name of the snapshot class, and of the class that waits for a first consumer.
func (d *driver) name() string           { return d.ID + ".csi-ordinal.io" }
func (d *driver) immediateClass() string { return "immediate." + d.name() }
func (d *driver) namespace() string      { return "csi-" + d.ID }

func (d *driver) install() error {
	d.installed.Do(func() {
		var manifests string
		if manifests, d.err = d.manifests(); d.err != nil {
			return
		}
		if d.err = admin.Apply(manifests); d.err == nil {
			d.err = d.awaitReady()
		}
	})
	return d.err
}

// manifests builds the driver's overlay on deploy/reference, and renames the result.
func (d *driver) manifests() (string, error) {
	dir, err := os.MkdirTemp("", "overlay-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(filepath.Join(dir, "reference"), os.DirFS("../../deploy/reference")); err != nil {
		return "", err
	}
	overlay, err := template.New("overlay.yaml").Funcs(template.FuncMap{"checksum": imageChecksum}).ParseFiles("testdata/overlay.yaml")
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
	built, err := admin.Kubectl("kustomize", dir)
	return strings.NewReplacer(reference.ZoneKey, reference.ZoneKey, "reference.csi-ordinal.io", d.name(), "csi-reference", d.namespace()).Replace(built), err
}

func imageChecksum(image string) (string, error) {
	sum, err := os.ReadFile(labFile("images", image))
	return strings.TrimSpace(string(sum)), err
}

func (d *driver) awaitReady() error {
	for _, workload := range []string{"daemonset/node", "deployment/controller"} {
		if _, err := admin.Kubectl("rollout", "status", "--namespace", d.namespace(), "--timeout", patience.String(), workload); err != nil {
			return err
		}
	}
	return await(d.name()+" is registered on every node", func() error {
		for _, name := range nodes {
			var node storagev1.CSINode
			if err := api.Get(context.Background(), client.ObjectKey{Name: name}, &node); err != nil {
				return err
			}
			if !slices.ContainsFunc(node.Spec.Drivers, func(on storagev1.CSINodeDriver) bool { return on.Name == d.name() }) {
				return fmt.Errorf("node %s does not list it", name)
			}
		}
		return nil
	})
}
