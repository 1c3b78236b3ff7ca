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
// reaches the root folder already, so without Config.Fence there is nothing to do.
func (c *controller) ControllerPublishVolume(ctx context.Context, req *csi.ControllerPublishVolumeRequest) (*csi.ControllerPublishVolumeResponse, error) {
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
	volume, err := c.store.volumes.get(req.GetVolumeId())
	if err != nil {
		return nil, err
	}
	if err := volume.checkRestored(); err != nil {
		return nil, err
	}
	_, err = os.Stat(c.store.nodeFolder(req.GetNodeId()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, status.Errorf(codes.NotFound, "node %q does not exist", req.GetNodeId())
	}
	if err == nil && c.config.Fence {
		err = c.store.attach(ctx, volume.ID, req.GetNodeId())
	}
	return &csi.ControllerPublishVolumeResponse{}, err
}

func (c *controller) ControllerUnpublishVolume(ctx context.Context, req *csi.ControllerUnpublishVolumeRequest) (*csi.ControllerUnpublishVolumeResponse, error) {
	switch {
	case !c.config.Attach:
		return nil, errNoAttach
	case req.GetVolumeId() == "":
		return nil, missing("volume_id")
	case !c.config.Fence:
		return &csi.ControllerUnpublishVolumeResponse{}, nil
	}
	return &csi.ControllerUnpublishVolumeResponse{}, c.store.detach(ctx, req.GetVolumeId(), req.GetNodeId())
}
