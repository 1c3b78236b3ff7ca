//go:build api

package operate_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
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
	if shared, err = fakenode.Start(fakenode.Options{}); err != nil {
		return err
	}
	defer shared.Stop()
	if err := shared.ApplyKustomize("../../deploy"); err != nil {
		return err
	}
	if stopController, err = startController(shared); err != nil {
		return err
	}
	defer func() { stopController() }()
	m.Run()
	return nil
}

// startController returns once the controller holds its Lease.
func startController(cluster *fakenode.Cluster) (stop func(), err error) {
	account, err := cluster.Account("csi-ordinal", controller.Name)
	if err != nil {
		return nil, err
	}
	options, flags := &controller.Options{}, flag.NewFlagSet("", flag.ContinueOnError)
	options.Register(flags)
	if err := flags.Parse([]string{
		"--kubeconfig=" + account.Kubeconfig, "--kube-api-qps=200", "--kube-api-burst=400",
		"--leader-election", "--leader-election-lease-duration=2m", "--leader-election-renew-deadline=100s",
	}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(klog.NewContext(context.Background(), logr.Discard()))
	done := make(chan struct{})
	go func() { cancel(options.Run(ctx)); close(done) }()
	stop = func() { cancel(nil); <-done }
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		holder, _ := cluster.Kubectl("get", "lease", controller.Name, "-n", "csi-ordinal", "-o", "jsonpath={.spec.holderIdentity}")
		return holder != "", nil
	}); err != nil {
		stop()
		return nil, fmt.Errorf("start the controller: %w", errors.Join(err, context.Cause(ctx)))
	}
	return stop, nil
}
