//go:build api

package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
)

// shared starts with nothing installed. The first parallel test installs the product, after the others have ended.
var (
	shared         *fakenode.Cluster
	installed      atomic.Bool
	stopController = func() {}
)

// TestMain also lets this test program be run as the plugin, through a link of that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "kubectl-ordinal" {
		os.Exit(cli.Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
	}
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	if shared, err = fakenode.Start(fakenode.Options{}); err != nil {
		return err
	}
	defer shared.Stop()
	defer func() { stopController() }()
	if m.Run(); !remedies.WholeSuite() {
		return nil
	}
	return errors.Join(remedies.Unproven("."), unprovenCauses())
}

// install returns once the controller holds its Lease.
var install = sync.OnceValue(func() error {
	installed.Store(true)
	if err := shared.ApplyKustomize("../../../deploy"); err != nil {
		return err
	}
	stop, err := product.StartController(shared)
	if err == nil {
		stopController = stop
	}
	return err
})
