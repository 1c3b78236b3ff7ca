package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/kubernetes-csi/csi-lib-utils/rpc"
	"google.golang.org/grpc"
)

// Name waits until the driver takes connections and returns the name that it gives.
func (d *Driver) Name(ctx context.Context) (string, error) {
	info, err := csi.NewIdentityClient(d.conn).GetPluginInfo(ctx, &csi.GetPluginInfoRequest{}, grpc.WaitForReady(true))
	if err != nil {
		return "", fmt.Errorf("ask the driver at %q for its name: %w", d.socket, err)
	}
	if info.GetName() == "" {
		return "", errors.New("the driver gave an empty name")
	}
	return info.GetName(), nil
}

// Run names the driver's present process. A driver makes its socket anew at each start, so a
// different Run proves that the calls sent to the earlier one have ended. It is empty when unknown.
func (d *Driver) Run() string {
	info, err := os.Stat(d.socket)
	if err != nil {
		return ""
	}
	return strconv.FormatInt(info.ModTime().UnixNano(), 36)
}

// HasTopology tells whether the driver places volumes by topology. Capabilities are never
// remembered, because the driver may have been restarted with others.
func (d *Driver) HasTopology(ctx context.Context) (bool, error) {
	capabilities, err := rpc.GetPluginCapabilities(ctx, d.Conn(ctx))
	if err != nil {
		return false, fmt.Errorf("read the driver's capabilities: %w", err)
	}
	return capabilities[csi.PluginCapability_Service_VOLUME_ACCESSIBILITY_CONSTRAINTS], nil
}

// HasSnapshots tells whether the driver makes snapshots. One that does not may ignore a
// content source and return an empty volume.
func (d *Driver) HasSnapshots(ctx context.Context) (bool, error) {
	capabilities, err := rpc.GetControllerCapabilities(ctx, d.Conn(ctx))
	if err != nil {
		return false, fmt.Errorf("read the driver's controller capabilities: %w", err)
	}
	return capabilities[csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT], nil
}
