//go:build api

package inspect_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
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
	var err error
	if shared, err = fakenode.Start(fakenode.Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer shared.Stop()
	defer func() { stopController() }()
	m.Run()
}

// install returns once the controller holds its Lease.
var install = sync.OnceValue(func() error {
	installed.Store(true)
	if err := shared.ApplyKustomize("../../deploy"); err != nil {
		return err
	}
	account, err := shared.Account("csi-ordinal", controller.Name)
	if err != nil {
		return err
	}
	options, flags := &controller.Options{}, flag.NewFlagSet("", flag.ContinueOnError)
	options.Register(flags)
	if err := flags.Parse([]string{
		"--kubeconfig=" + account.Kubeconfig, "--kube-api-qps=200", "--kube-api-burst=400",
		"--leader-election", "--leader-election-lease-duration=2m", "--leader-election-renew-deadline=100s",
	}); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logr.Discard()))
	var running sync.WaitGroup
	running.Go(func() {
		if err := options.Run(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "the controller has stopped:", err)
		}
	})
	stopController = func() { cancel(); running.Wait() }
	_, err = shared.Kubectl("wait", "--for=create", "lease/"+controller.Name, "-n", "csi-ordinal", "--timeout=2m")
	return err
})
