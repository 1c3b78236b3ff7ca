// Package stage sets scenes for tests of the controller: worlds of stand-ins on one real control
// plane, a gate that shows each scene the controller's writes in it, and checks of what a swap promises.
package stage

import (
	"strings"
	"sync"

	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// Options is what [Start] needs.
type Options struct {
	fakenode.Options
	// Deploy is the path of the folder deploy.
	Deploy string
	// Records shows scenes the writes to their volumes' records too.
	Records bool
}

// Cluster has the product installed. The test runs the controller, with [Cluster.StartController] or
// [Cluster.ControllerKubeconfig].
type Cluster struct {
	*fakenode.Cluster
	gate    *testcluster.Gate
	records bool

	mu     sync.Mutex
	scenes map[string]*Scene
	// drivers has each PV's driver, by the PV's name.
	drivers map[string]string
	log     []string
	// programs are the controllers that StartController has run outside this process.
	programs []*process.Process
}

// Start returns a cluster that is ready for [Cluster.NewScene].
func Start(options Options) (*Cluster, error) {
	plane, err := fakenode.Start(options.Options)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Cluster: plane, records: options.Records, scenes: map[string]*Scene{}, drivers: map[string]string{}}
	if err := c.install(options.Deploy); err != nil {
		plane.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) install(deploy string) error {
	if err := c.ApplyKustomize(deploy); err != nil {
		return err
	}
	account, err := c.Account("csi-ordinal", controller.Name)
	if err == nil {
		c.gate, err = account.Through(c.serve)
	}
	return err
}

// Stop ends the gate and the control plane.
func (c *Cluster) Stop() {
	c.gate.Close()
	c.Cluster.Stop()
}

// ControllerKubeconfig has the shipped role, and leads through the gate.
func (c *Cluster) ControllerKubeconfig() string { return c.gate.Kubeconfig }

// Logged keeps lines of the controller's log, for the scenes that fail.
func (c *Cluster) Logged(lines ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = append(c.log, lines...)
}

// logOf is the last of what the controller has logged about a namespace.
func (c *Cluster) logOf(namespace string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	for _, line := range append(c.programLog(), c.log...) {
		if strings.Contains(line, `"`+namespace+`"`) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}
