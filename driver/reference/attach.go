package reference

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errNoAttach = status.Error(codes.Unimplemented, "attach is off; start the driver with --attach")

// ControllerPublishVolume admits any volume on any node that has ever started. Every node
// reaches the root folder already, so there is nothing to connect.
func (c *controller) ControllerPublishVolume(_ context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
	switch {
	case !c.config.Attach:
		return nil, errNoAttach
	case req.GetVolumeId() == "":
		return nil, missing("volume_id")
	case req.GetNodeId() == "":
		return nil, missing("node_id")
	}
	if _, err := c.config.wantsBlock(req.GetVolumeCapability()); err != nil {
		return nil, err
	}
	if _, err := c.store.volumes.get(req.GetVolumeId()); err != nil {
		return nil, err
	}
	_, err := os.Stat(c.store.nodeFolder(req.GetNodeId()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, status.Errorf(codes.NotFound, "node %q does not exist", req.GetNodeId())
	}
	return &csi.ControllerPublishVolumeResponse{}, err
}

func (c *controller) ControllerUnpublishVolume(_ context.Context, req *csi.ControllerUnpublishVolumeRequest) (*csi.ControllerUnpublishVolumeResponse, error) {
	switch {
	case !c.config.Attach:
		return nil, errNoAttach
	case req.GetVolumeId() == "":
		return nil, missing("volume_id")
	}
	return &csi.ControllerUnpublishVolumeResponse{}, nil
}
