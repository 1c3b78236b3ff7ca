package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"

	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/file"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

const (
	proxyProgram  = "ordinal-proxy"
	driverProgram = "reference-driver"
	homeZone      = "zone-a"
	otherZone     = "zone-b"
)

// cluster is a controller and three nodes, each a driver behind a proxy, in one temporary folder.
type cluster struct {
	programs string
	folder   string
	undo     []func() error

	objects    objects
	ledger     *ledger.Ledger
	controller csi.ControllerClient
	nodes      []node // two in homeZone, then one in otherZone
}

func (c *cluster) path(name string) string { return filepath.Join(c.folder, name) }

// start leaves it to stop to undo what it did, also after an error.
func (c *cluster) start(ctx context.Context) (err error) {
	for _, program := range []string{proxyProgram, driverProgram} {
		if _, err := os.Stat(filepath.Join(c.programs, program)); err != nil {
			return fmt.Errorf("%s is not in %q, beside the demo; run make build", program, c.programs)
		}
	}
	if c.folder, err = spawn.SocketFolder(); err != nil {
		return fmt.Errorf("make a temporary folder: %w", err)
	}
	c.undo = append(c.undo, func() error { return os.RemoveAll(c.folder) })
	c.objects = newObjects(c.path("objects.yaml"))
	if err := c.objects.save(); err != nil {
		return err
	}
	conn, err := c.startWrappedDriver(ctx, "controller", homeZone)
	if err != nil {
		return err
	}
	c.controller = csi.NewControllerClient(conn)
	for i, zone := range []string{homeZone, homeZone, otherZone} {
		name := fmt.Sprint("node-", i+1)
		if conn, err = c.startWrappedDriver(ctx, name, zone); err != nil {
			return err
		}
		c.nodes = append(c.nodes, node{name: name, zone: zone, folder: c.path(name), client: csi.NewNodeClient(conn)})
	}
	c.ledger, err = file.Open(ctx, c.path("ledger.db"))
	return err
}

// startWrappedDriver returns a connection to the proxy.
func (c *cluster) startWrappedDriver(ctx context.Context, name, zone string) (*grpc.ClientConn, error) {
	private, public := c.path(name+"-driver.sock"), c.path(name+".sock")
	// With a mount table the driver links instead of mounting, so root leaves no mount behind.
	if err := c.startProgram(ctx, private, driverProgram, "--endpoint", private, "--root", c.path("storage"),
		"--node-id", name, "--zone", zone, "--mount-table", c.path(name+".mountinfo")); err != nil {
		return nil, err
	}
	if err := c.startProgram(ctx, public, proxyProgram, "--listen", public, "--csi-address", private, "--node-name", name,
		"--ledger", c.path("ledger.db"), "--objects", c.objects.file, "--hold-wait", "100ms"); err != nil {
		return nil, err
	}
	conn, err := spawn.Connect(public)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", name, err)
	}
	c.undo = append(c.undo, conn.Close)
	return conn, nil
}

func (c *cluster) startProgram(ctx context.Context, socket, program string, args ...string) error {
	running, err := process.Start(ctx, socket, filepath.Join(c.programs, program), args...)
	if err == nil {
		c.undo = append(c.undo, running.Stop)
	}
	return err
}

func (c *cluster) stop() (err error) {
	for _, undo := range slices.Backward(c.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
