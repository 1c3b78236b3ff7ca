package stage

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// StartController runs the controller in this process, behind the gate, with short waits and then these flags.
//
// If the environment variable ORDINAL_CONTROLLER names a program, such as an earlier release, that program runs
// instead. It gets none of the waits or flags, since it may not know them.
func (c *Cluster) StartController(flags ...string) (stop func(), err error) {
	args := []string{"--kubeconfig=" + c.ControllerKubeconfig(), "--swap-poll=200ms"}
	program := os.Getenv("ORDINAL_CONTROLLER")
	if program != "" {
		return c.launchController(program, args)
	}
	options, known := &controller.Options{}, flag.NewFlagSet("", flag.ContinueOnError)
	options.Register(known)
	if err := command.Parse(known, slices.Concat(args, product.ShortWaits(), flags)); err != nil {
		return nil, err
	}
	logger := funcr.New(func(_, line string) { c.Logged(line) }, funcr.Options{LogTimestamp: true})
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logger))
	var running sync.WaitGroup
	running.Go(func() { reportEnd(options.Run(ctx)) })
	return func() { cancel(); running.Wait() }, nil
}

func (c *Cluster) launchController(program string, args []string) (stop func(), err error) {
	running, err := process.Launch(program, args...)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.programs = append(c.programs, running)
	return func() { reportEnd(running.Stop()) }, nil
}

func reportEnd(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "the controller ended:", err)
	}
}

// programLog is what the controllers that ran as programs have logged. The caller holds mu.
func (c *Cluster) programLog() []string {
	var lines []string
	for _, program := range c.programs {
		lines = append(lines, strings.Split(program.Output(), "\n")...)
	}
	return lines
}
