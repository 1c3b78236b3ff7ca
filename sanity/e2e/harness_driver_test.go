//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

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
	ID string
	// Name is set to stand in for a driver that Kubernetes knows by its name.
	Name           string
	AttachRequired bool
	// Profile is the CSIDriver's annotation csi-ordinal.io/profile.
	Profile string

	// Wrapped passes deploy/reference/bare through inject, in enforce mode.
	Wrapped bool
	// Base is a folder of deploy/reference to start from, if not bare.
	Base string
	// Patches names a file of testdata with a Kustomize patch for each workload.
	Patches string

	// Flags come after the usual ones, and so override them.
	DriverFlags      []string
	InjectFlags      []string
	ProvisionerFlags []string
}

// driverLabel is on every object of a test driver, inject's own aside.
const driverLabel = "test.csi-ordinal.io/driver"

// name is also the name of the snapshot class, and of the class that waits for a first consumer.
func (d *driver) name() string           { return cmp.Or(d.Name, d.ID+".csi-ordinal.io") }
func (d *driver) immediateClass() string { return "immediate." + d.name() }
func (d *driver) namespace() string      { return "csi-" + d.ID }

func (d *driver) install() error {
	return installed.once(d.name(), func() error {
		manifests, err := d.manifests()
		if err == nil && (d.Wrapped || d.Base != "") {
			err = installProduct()
		}
		if err == nil && d.Wrapped {
			manifests, err = inject(manifests, append([]string{"--mode=enforce"}, d.InjectFlags...)...)
		}
		if err != nil {
			return err
		}
		if err := admin.Apply(manifests); err != nil {
			return err
		}
		return d.awaitReady()
	})
}

// manifests builds the driver's overlay on deploy/reference, and renames the result.
func (d *driver) manifests() (string, error) {
	built, err := kustomize("overlay.yaml", d, os.DirFS("../../deploy/reference"))
	return strings.NewReplacer(
		reference.ZoneKey, reference.ZoneKey, // it has the driver's name in it, and stays as it is
		"reference.csi-ordinal.io", d.name(), "csi-reference", d.namespace(),
	).Replace(built), err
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
