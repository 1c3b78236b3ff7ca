//go:build api && full

package swap

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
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
	*stage.Cluster
	flags          []string
	stopController func()
}

// startCluster gives the controller these flags, after the short waits that all tests share.
func startCluster(options fakenode.Options, flags ...string) (*cluster, error) {
	plane, err := stage.Start(stage.Options{Options: options, Deploy: "../../deploy"})
	if err != nil {
		return nil, err
	}
	c := &cluster{Cluster: plane, flags: flags}
	if err := c.startController(); err != nil {
		plane.Stop()
		return nil, err
	}
	return c, nil
}

func (c *cluster) stop() {
	c.stopController()
	c.Stop()
}

// startController runs a controller that outlives any one test.
func (c *cluster) startController() (err error) {
	c.stopController, err = c.StartController(c.flags...)
	return err
}
