//go:build api

package operate_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
)

// shared has the product installed and its controller running. A test that stops the controller is not parallel.
var (
	shared         *fakenode.Cluster
	stopController func()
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
	// These tests mostly wait, so more of them run at once than there are cores.
	if err := flag.Set("test.parallel", "4"); err != nil {
		return err
	}
	if shared, err = fakenode.Start(fakenode.Options{}); err != nil {
		return err
	}
	defer shared.Stop()
	if err := shared.ApplyKustomize("../../../deploy"); err != nil {
		return err
	}
	if stopController, err = product.StartController(shared); err != nil {
		return err
	}
	defer func() { stopController() }()
	if m.Run(); !remedies.WholeSuite() {
		return nil
	}
	return remedies.Unproven("../..", "inspect", "check", "selftest", "testkit") // those three have suites of their own
}
