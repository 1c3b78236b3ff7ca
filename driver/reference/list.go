package reference

import (
	"context"
	"slices"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func (c *controller) ListVolumes(_ context.Context, req *csi.ListVolumesRequest) (*csi.ListVolumesResponse, error) {
	volumes, next, err := page(c.store.volumes, req, func(volume disk) bool { return !volume.Inline })
	reply := &csi.ListVolumesResponse{NextToken: next}
	for _, volume := range volumes {
		reply.Entries = append(reply.Entries, &csi.ListVolumesResponse_Entry{Volume: volume.asVolume(c.config)})
	}
	return reply, err
}

func (c *controller) ListSnapshots(_ context.Context, req *csi.ListSnapshotsRequest) (*csi.ListSnapshotsResponse, error) {
	if c.config.has(noSnapshots) {
		return nil, errNoSnapshots
	}
	snapshots, next, err := page(c.store.snapshots, req, func(snapshot disk) bool {
		return (req.GetSnapshotId() == "" || req.GetSnapshotId() == snapshot.ID) &&
			(req.GetSourceVolumeId() == "" || req.GetSourceVolumeId() == snapshot.Source.Volume)
	})
	reply := &csi.ListSnapshotsResponse{NextToken: next}
	for _, snapshot := range snapshots {
		reply.Entries = append(reply.Entries, &csi.ListSnapshotsResponse_Entry{Snapshot: c.asSnapshot(snapshot)})
	}
	return reply, err
}

type pageRequest interface {
	GetStartingToken() string
	GetMaxEntries() int32
}

// A token names the last ID given out, so it stays good when disks come and go.
const tokenPrefix = "after/"

func page(from shelf, req pageRequest, wanted func(disk) bool) (disks []disk, next string, err error) {
	after, ours := strings.CutPrefix(req.GetStartingToken(), tokenPrefix)
	limit := int(req.GetMaxEntries())
	switch {
	case !ours && after != "":
		return nil, "", status.Errorf(codes.Aborted, "starting_token %q is not from this driver", after)
	case limit < 0:
		return nil, "", status.Error(codes.InvalidArgument, "max_entries is negative")
	}
	if disks, err = from.list(); err != nil {
		return nil, "", err
	}
	disks = slices.DeleteFunc(disks, func(d disk) bool { return d.ID <= after || !wanted(d) })
	if limit > 0 && len(disks) > limit {
		return disks[:limit], tokenPrefix + disks[limit-1].ID, nil
	}
	return disks, "", nil
}
