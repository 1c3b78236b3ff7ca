package reference

import (
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type controller struct {
	csi.UnimplementedControllerServer
	config Config
	store  *store
}

func (c *controller) ControllerGetCapabilities(context.Context, *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	offered := []csi.ControllerServiceCapability_RPC_Type{
		csi.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME,
		csi.ControllerServiceCapability_RPC_LIST_VOLUMES,
		csi.ControllerServiceCapability_RPC_EXPAND_VOLUME,
		csi.ControllerServiceCapability_RPC_SINGLE_NODE_MULTI_WRITER,
	}
	if !c.config.has(noSnapshots) {
		offered = append(offered,
			csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT,
			csi.ControllerServiceCapability_RPC_LIST_SNAPSHOTS,
			csi.ControllerServiceCapability_RPC_CLONE_VOLUME)
	}
	if c.config.Attach {
		offered = append(offered, csi.ControllerServiceCapability_RPC_PUBLISH_UNPUBLISH_VOLUME)
	}
	reply := &csi.ControllerGetCapabilitiesResponse{}
	for _, rpc := range offered {
		reply.Capabilities = append(reply.Capabilities, &csi.ControllerServiceCapability{
			Type: &csi.ControllerServiceCapability_Rpc{Rpc: &csi.ControllerServiceCapability_RPC{Type: rpc}},
		})
	}
	return reply, nil
}

func (c *controller) DeleteVolume(ctx context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	if req.GetVolumeId() == "" {
		return nil, missing("volume_id")
	}
	err := c.store.removeVolume(ctx, req.GetVolumeId())
	if err == nil && c.config.has(dependentSnapshots) {
		err = c.removeSnapshotsOf(ctx, req.GetVolumeId())
	}
	return &csi.DeleteVolumeResponse{}, err
}

func (c *controller) ValidateVolumeCapabilities(_ context.Context, req *csi.ValidateVolumeCapabilitiesRequest) (*csi.ValidateVolumeCapabilitiesResponse, error) {
	switch {
	case req.GetVolumeId() == "":
		return nil, missing("volume_id")
	case len(req.GetVolumeCapabilities()) == 0:
		return nil, missing("volume_capabilities")
	}
	volume, err := c.store.volumes.get(req.GetVolumeId())
	if err != nil {
		return nil, err
	}
	if block, err := c.config.wantsBlock(req.GetVolumeCapabilities()...); err == nil && block == volume.Block {
		return &csi.ValidateVolumeCapabilitiesResponse{
			Confirmed: &csi.ValidateVolumeCapabilitiesResponse_Confirmed{VolumeCapabilities: req.GetVolumeCapabilities()},
		}, nil
	}
	return &csi.ValidateVolumeCapabilitiesResponse{Message: "each capability needs an access mode and the volume's own access type"}, nil
}

func (c *controller) ControllerExpandVolume(ctx context.Context, req *csi.ControllerExpandVolumeRequest) (*csi.ControllerExpandVolumeResponse, error) {
	switch {
	case req.GetVolumeId() == "":
		return nil, missing("volume_id")
	case req.GetCapacityRange() == nil:
		return nil, missing("capacity_range")
	}
	reply := &csi.ControllerExpandVolumeResponse{NodeExpansionRequired: true}
	return reply, c.store.volumes.with(ctx, req.GetVolumeId(), func(volume disk) error {
		volume.Bytes = max(volume.Bytes, req.GetCapacityRange().GetRequiredBytes())
		if !fits(volume.Bytes, req.GetCapacityRange()) {
			return status.Errorf(codes.OutOfRange, "%d bytes are over the limit of %d", volume.Bytes, req.GetCapacityRange().GetLimitBytes())
		}
		if err := volume.grow(c.store.volumes.data(volume.ID)); err != nil {
			return err
		}
		reply.CapacityBytes = volume.Bytes
		return c.store.volumes.update(volume)
	})
}
