package guard

import (
	"context"
	"path"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
	"github.com/csi-ordinal/csi-ordinal/proxy"
)

// Hooks are the calls that the guard takes part in. One that lacks a field goes to the driver, which owns that error.
func (g *Guard) Hooks() []proxy.Hook {
	return []proxy.Hook{
		proxy.On(csi.Node_NodeStageVolume_FullMethodName,
			around[*csi.NodeStageVolumeResponse](g.admit, func(r *csi.NodeStageVolumeRequest) (use, bool) {
				u, complete := g.mount(r.GetVolumeId(), r.GetStagingTargetPath())
				u.staging = true
				return u, complete && singleNode(r.GetVolumeCapability())
			})),
		proxy.On(csi.Node_NodePublishVolume_FullMethodName,
			around[*csi.NodePublishVolumeResponse](g.admit, func(r *csi.NodePublishVolumeRequest) (use, bool) {
				u, guarded := g.mount(r.GetVolumeId(), r.GetTargetPath())
				return u, guarded && singleNode(r.GetVolumeCapability())
			})),
		proxy.On(csi.Controller_ControllerPublishVolume_FullMethodName,
			around[*csi.ControllerPublishVolumeResponse](g.admit, func(r *csi.ControllerPublishVolumeRequest) (use, bool) {
				return g.attach(r.GetVolumeId(), r.GetNodeId()), r.GetVolumeId() != "" && r.GetNodeId() != "" && singleNode(r.GetVolumeCapability())
			})),

		proxy.On(csi.Node_NodeUnstageVolume_FullMethodName,
			around[*csi.NodeUnstageVolumeResponse](g.release, func(r *csi.NodeUnstageVolumeRequest) (use, bool) {
				return g.mount(r.GetVolumeId(), r.GetStagingTargetPath())
			})),
		proxy.On(csi.Node_NodeUnpublishVolume_FullMethodName,
			around[*csi.NodeUnpublishVolumeResponse](g.release, func(r *csi.NodeUnpublishVolumeRequest) (use, bool) {
				return g.mount(r.GetVolumeId(), r.GetTargetPath())
			})),
		proxy.On(csi.Controller_ControllerUnpublishVolume_FullMethodName,
			around[*csi.ControllerUnpublishVolumeResponse](g.release, func(r *csi.ControllerUnpublishVolumeRequest) (use, bool) {
				return g.attach(r.GetVolumeId(), r.GetNodeId()), r.GetVolumeId() != ""
			})),

		proxy.On(csi.Controller_DeleteVolume_FullMethodName,
			around[*csi.DeleteVolumeResponse](g.delete, func(r *csi.DeleteVolumeRequest) (use, bool) {
				return use{key: g.key(v1alpha1.MountHold, r.GetVolumeId())}, r.GetVolumeId() != ""
			})),
	}
}

// around runs step around the calls that read finds to be guarded, and forwards the others.
func around[Out, In any](
	step func(ctx context.Context, u use, forward func() error) error,
	read func(In) (u use, guarded bool),
) func(context.Context, In, func(context.Context, In) (Out, error)) (Out, error) {
	return func(ctx context.Context, request In, forward func(context.Context, In) (Out, error)) (reply Out, err error) {
		u, guarded := read(request)
		if !guarded {
			return forward(ctx, request)
		}
		err = step(ctx, u, func() error {
			reply, err = forward(ctx, request)
			return err
		})
		return reply, err
	}
}

func (g *Guard) mount(volumeID, target string) (u use, guarded bool) {
	u = use{key: g.key(v1alpha1.MountHold, volumeID), node: g.config.Node, path: path.Clean(target)}
	return u, volumeID != "" && target != "" && !mounts.Inline(volumeID, u.path)
}

func (g *Guard) attach(volumeID, nodeID string) use {
	return use{key: g.key(v1alpha1.AttachHold, volumeID), node: nodeID}
}

// singleNode includes SINGLE_NODE_MULTI_WRITER, which is what ReadWriteOnce becomes on many drivers.
func singleNode(capability *csi.VolumeCapability) bool {
	switch capability.GetAccessMode().GetMode() {
	case csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER,
		csi.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY,
		csi.VolumeCapability_AccessMode_SINGLE_NODE_SINGLE_WRITER,
		csi.VolumeCapability_AccessMode_SINGLE_NODE_MULTI_WRITER:
		return true
	default:
		return false
	}
}
