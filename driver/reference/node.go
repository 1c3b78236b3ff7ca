package reference

import (
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"
)

type node struct {
	csi.UnimplementedNodeServer
	config Config
	store  *store
	mounts *mounts
}

func (n *node) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	reply := &csi.NodeGetInfoResponse{NodeId: n.config.NodeID}
	if !n.config.has(noTopology) {
		reply.AccessibleTopology = n.config.topologyOf(n.config.Zone)
	}
	return reply, nil
}

func (n *node) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	offered := []csi.NodeServiceCapability_RPC_Type{
		csi.NodeServiceCapability_RPC_GET_VOLUME_STATS,
		csi.NodeServiceCapability_RPC_EXPAND_VOLUME,
		csi.NodeServiceCapability_RPC_SINGLE_NODE_MULTI_WRITER,
	}
	if n.config.Stage {
		offered = append(offered, csi.NodeServiceCapability_RPC_STAGE_UNSTAGE_VOLUME)
	}
	reply := &csi.NodeGetCapabilitiesResponse{}
	for _, rpc := range offered {
		reply.Capabilities = append(reply.Capabilities, &csi.NodeServiceCapability{
			Type: &csi.NodeServiceCapability_Rpc{Rpc: &csi.NodeServiceCapability_RPC{Type: rpc}},
		})
	}
	return reply, nil
}

func (n *node) NodeGetVolumeStats(_ context.Context, req *csi.NodeGetVolumeStatsRequest) (*csi.NodeGetVolumeStatsResponse, error) {
	volume, err := n.volumeAt(req.GetVolumeId(), req.GetVolumePath())
	if err != nil {
		return nil, err
	}
	usage := &csi.VolumeUsage{Unit: csi.VolumeUsage_BYTES, Total: volume.Bytes}
	if !volume.Block {
		if usage.Used, err = usedBytes(n.store.dataOf(n.store.volumes, volume)); err != nil {
			return nil, err
		}
		usage.Available = max(0, usage.GetTotal()-usage.GetUsed())
	}
	return &csi.NodeGetVolumeStatsResponse{Usage: []*csi.VolumeUsage{usage}}, nil
}

func (n *node) NodeExpandVolume(ctx context.Context, req *csi.NodeExpandVolumeRequest) (*csi.NodeExpandVolumeResponse, error) {
	volume, err := n.volumeAt(req.GetVolumeId(), req.GetVolumePath())
	if err != nil {
		return nil, err
	}
	return &csi.NodeExpandVolumeResponse{CapacityBytes: volume.Bytes}, n.mounts.resize(ctx, volume.ID)
}

// volumeAt returns the volume if this node has staged or published it at path.
func (n *node) volumeAt(id, path string) (disk, error) {
	switch {
	case id == "":
		return disk{}, missing("volume_id")
	case path == "":
		return disk{}, missing("volume_path")
	}
	volume, err := n.store.volumes.get(id)
	if err != nil {
		return disk{}, err
	}
	return volume, n.mounts.check(id, path)
}
