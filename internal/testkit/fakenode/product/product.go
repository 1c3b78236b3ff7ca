// Package product runs the controller on a test cluster that has the manifests of deploy applied.
package product

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
)

// StartController runs it in this process, under its own account, and returns once it holds its Lease.
func StartController(cluster *fakenode.Cluster) (stop func(), err error) {
	account, err := cluster.Account(v1alpha1.ControllerNamespace, controller.Name)
	if err != nil {
		return nil, err
	}
	options, flags := &controller.Options{}, flag.NewFlagSet("", flag.ContinueOnError)
	options.Register(flags)
	if err := flags.Parse(append(ShortWaits(),
		"--kubeconfig="+account.Kubeconfig, "--kube-api-qps=200", "--kube-api-burst=400",
		"--leader-election", "--leader-election-lease-duration=2m", "--leader-election-renew-deadline=100s",
	)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(klog.NewContext(context.Background(), logr.Discard()))
	done := make(chan struct{})
	go func() { cancel(options.Run(ctx)); close(done) }()
	stop = func() { cancel(nil); <-done }
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		holder, _ := cluster.Kubectl("get", "lease", controller.Name, "-n", v1alpha1.ControllerNamespace, "-o", "jsonpath={.spec.holderIdentity}")
		return holder != "", nil
	}); err != nil {
		stop()
		return nil, fmt.Errorf("start the controller: %w", errors.Join(err, context.Cause(ctx)))
	}
	return stop, nil
}
