package reference

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errNoStage = status.Error(codes.Unimplemented, "staging is off; start the driver with --stage")

func (n *node) NodeStageVolume(ctx context.Context, req *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	if !n.config.Stage {
		return nil, errNoStage
	}
	want, err := n.publicationOf(req.GetVolumeId(), req.GetStagingTargetPath(), req.GetVolumeCapability())
	if err != nil {
		return nil, err
	}
	want.Staging = true
	return &csi.NodeStageVolumeResponse{}, n.mounts.add(ctx, want)
}

func (n *node) NodeUnstageVolume(ctx context.Context, req *csi.NodeUnstageVolumeRequest) (*csi.NodeUnstageVolumeResponse, error) {
	if !n.config.Stage {
		return nil, errNoStage
	}
	if err := checkTarget(req.GetVolumeId(), req.GetStagingTargetPath()); err != nil {
		return nil, err
	}
	return &csi.NodeUnstageVolumeResponse{}, n.mounts.remove(ctx, req.GetVolumeId(), req.GetStagingTargetPath())
}

// NodePublishVolume needs no earlier stage, needs an attach only with Config.Fence, and never looks at other nodes.
func (n *node) NodePublishVolume(ctx context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	want, err := n.publicationOf(req.GetVolumeId(), req.GetTargetPath(), req.GetVolumeCapability())
	if err != nil {
		return nil, err
	}
	want.ReadOnly = req.GetReadonly() || isReaderOnly(req.GetVolumeCapability())
	want.Alone = req.GetVolumeCapability().GetAccessMode().GetMode() == csi.VolumeCapability_AccessMode_SINGLE_NODE_SINGLE_WRITER
	if isInline(req) {
		volume := disk{ID: want.Volume, Name: want.Volume, Bytes: defaultBytes, Block: want.Block, Inline: true}
		if err := n.store.volumes.add(volume, volume.makeEmpty); err != nil {
			return nil, err
		}
	}
	return &csi.NodePublishVolumeResponse{}, n.mounts.add(ctx, want)
}

func (n *node) NodeUnpublishVolume(ctx context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	if err := checkTarget(req.GetVolumeId(), req.GetTargetPath()); err != nil {
		return nil, err
	}
	if err := n.mounts.remove(ctx, req.GetVolumeId(), req.GetTargetPath()); err != nil {
		return nil, err
	}
	volume, err := n.store.volumes.get(req.GetVolumeId())
	switch {
	case errors.Is(err, errNotFound):
		err = nil
	case err == nil && volume.Inline:
		err = n.store.volumes.remove(ctx, volume.ID)
	}
	return &csi.NodeUnpublishVolumeResponse{}, err
}

// isInline goes by kubelet's form of ID where podInfoOnMount is off and the context does not say.
func isInline(req *csi.NodePublishVolumeRequest) bool {
	if said, ok := req.GetVolumeContext()["csi.storage.k8s.io/ephemeral"]; ok {
		return said == "true"
	}
	return strings.HasPrefix(req.GetVolumeId(), "csi-")
}

func (n *node) publicationOf(id, path string, capability *csi.VolumeCapability) (publication, error) {
	if err := checkTarget(id, path); err != nil {
		return publication{}, err
	}
	block, err := n.config.wantsBlock(capability)
	return publication{Volume: id, Path: filepath.Clean(path), Block: block}, err
}

func checkTarget(id, path string) error {
	switch {
	case id == "":
		return missing("volume_id")
	case path == "":
		return missing("the target path")
	case !filepath.IsAbs(path):
		return status.Errorf(codes.InvalidArgument, "path %q is not absolute", path)
	}
	return nil
}
