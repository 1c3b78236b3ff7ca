package reference

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"k8s.io/klog/v2"
)

// Call is one line of the call log. It is written before the caller gets its reply, and never
// has secrets, volume context or mount flags.
type Call struct {
	Method    string   `json:"method"`              // such as "CreateVolume"
	Node      string   `json:"node"`                // the node that the request names, or else the process's own
	Name      string   `json:"name,omitempty"`      // of the volume or snapshot to create
	VolumeID  string   `json:"volumeID,omitempty"`  // the volume acted on, created or snapshotted
	Path      string   `json:"path,omitempty"`      // the target or volume path, or else the staging path
	Source    string   `json:"source,omitempty"`    // the ID of the snapshot or volume to start from
	Requisite []string `json:"requisite,omitempty"` // zones, in the request's order
	Preferred []string `json:"preferred,omitempty"`
	Code      string   `json:"code"` // such as "OK" or "NotFound"
}

// logCalls writes each line at once, so that processes that append to one file never mix theirs.
func logCalls(log io.Writer, config Config) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		reply, err := handler(ctx, req)
		call := config.describe(req, reply)
		call.Method, call.Node, call.Code = path.Base(info.FullMethod), cmp.Or(call.Node, config.NodeID), status.Code(err).String()
		if err := json.NewEncoder(log).Encode(call); err != nil {
			klog.ErrorS(err, "Write call log", "method", call.Method)
		}
		return reply, err
	}
}

func (c Config) describe(req, reply any) Call {
	var call Call
	if req, ok := req.(interface{ GetVolumeId() string }); ok {
		call.VolumeID = req.GetVolumeId()
	}
	switch req := req.(type) {
	case *csi.CreateVolumeRequest:
		created, _ := reply.(*csi.CreateVolumeResponse)
		from := sourceOf(req)
		call.Name, call.VolumeID, call.Source = req.GetName(), created.GetVolume().GetVolumeId(), cmp.Or(from.Snapshot, from.Volume)
		call.Requisite = c.zonesOf(req.GetAccessibilityRequirements().GetRequisite())
		call.Preferred = c.zonesOf(req.GetAccessibilityRequirements().GetPreferred())
	case *csi.CreateSnapshotRequest:
		call.Name, call.VolumeID = req.GetName(), req.GetSourceVolumeId()
	case interface{ GetNodeId() string }:
		call.Node = req.GetNodeId()
	case interface{ GetTargetPath() string }:
		call.Path = req.GetTargetPath()
	case interface{ GetVolumePath() string }:
		call.Path = req.GetVolumePath()
	case interface{ GetStagingTargetPath() string }:
		call.Path = req.GetStagingTargetPath()
	}
	return call
}
