package reference

import (
	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// wantsBlock checks the capabilities and tells which access type they ask for. Every access mode is served.
func (c Config) wantsBlock(capabilities ...*csi.VolumeCapability) (bool, error) {
	if len(capabilities) == 0 {
		return false, missing("the volume capability")
	}
	block := capabilities[0].GetBlock() != nil
	for _, capability := range capabilities {
		switch {
		case capability.GetAccessType() == nil:
			return false, missing("the volume capability's access type")
		case capability.GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_UNKNOWN:
			return false, missing("the volume capability's access mode")
		case block != (capability.GetBlock() != nil):
			return false, status.Error(codes.InvalidArgument, "a volume cannot be both block and mount")
		}
	}
	if block && !c.Block {
		return false, status.Error(codes.InvalidArgument, "block volumes are off; start the driver with --block")
	}
	return block, nil
}

func isReaderOnly(capability *csi.VolumeCapability) bool {
	mode := capability.GetAccessMode().GetMode()
	return mode == csi.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY || mode == csi.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
}
