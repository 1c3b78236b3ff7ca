//go:build api && full

package swap

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/command"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
)

// shared is where tests run side by side, each in a scene of its own.
var shared *cluster

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them run at once than there are cores.
	err := flag.Set("test.parallel", "8")
	if err == nil {
		shared, err = startCluster(fakenode.Options{})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	shared.stop()
	os.Exit(code)
}

// cluster has the product installed, and one controller that runs under the shipped role, behind a gate.
type cluster struct {
	*fakenode.Cluster
	gate           *gate
	stopController func()

	mu  sync.Mutex
	log []string
}

func startCluster(options fakenode.Options) (*cluster, error) {
	plane, err := fakenode.Start(options)
	if err != nil {
		return nil, err
	}
	c := &cluster{Cluster: plane}
	if err = c.ApplyKustomize("../../deploy"); err == nil {
		c.gate, err = startGate(plane)
	}
	if err == nil {
		err = c.startController()
	}
	if err != nil {
		plane.Stop()
		return nil, err
	}
	return c, nil
}

func (c *cluster) stop() {
	c.stopController()
	c.gate.server.Close()
	c.Stop()
}

// startController runs the controller in this process. It outlives any one test.
func (c *cluster) startController() error {
	program, flags := &controller.Options{}, flag.NewFlagSet("", flag.ContinueOnError)
	program.Register(flags)
	if err := command.Parse(flags, []string{"--kubeconfig=" + c.gate.kubeconfig, "--swap-poll=200ms"}); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), funcr.New(func(_, line string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.log = append(c.log, line)
	}, funcr.Options{LogTimestamp: true})))
	var running sync.WaitGroup
	running.Go(func() {
		if err := program.Run(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "the controller ended:", err)
		}
	})
	c.stopController = func() { cancel(); running.Wait() }
	return nil
}

// logOf is the last of what the controller has logged about a namespace.
func (c *cluster) logOf(namespace string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	for _, line := range c.log {
		if strings.Contains(line, `"`+namespace+`"`) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}
