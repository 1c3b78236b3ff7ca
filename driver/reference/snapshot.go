package reference

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"
)

var errNoSnapshots = status.Errorf(codes.Unimplemented, "snapshots are off, by the quirk %s", noSnapshots)

// CreateSnapshot copies the volume file by file, so a snapshot is ready as soon as it exists, unless
// the volume has a SlowFile or the driver has a SnapshotDelay.
func (c *controller) CreateSnapshot(ctx context.Context, req *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	switch {
	case c.config.has(noSnapshots):
		return nil, errNoSnapshots
	case req.GetName() == "":
		return nil, missing("name")
	case req.GetSourceVolumeId() == "":
		return nil, missing("source_volume_id")
	}
	id := "snap-" + hash(req.GetName())
	snapshot, err := c.store.snapshots.get(id)
	if errors.Is(err, errNotFound) {
		if err := c.takeSnapshot(ctx, id, req); err != nil {
			return nil, err
		}
		snapshot, err = c.store.snapshots.get(id) // a racing call may have made it first
	}
	switch {
	case err != nil:
		return nil, err
	case snapshot.Source.Volume != req.GetSourceVolumeId():
		return nil, status.Errorf(codes.AlreadyExists, "snapshot %q exists, of volume %q", req.GetName(), snapshot.Source.Volume)
	}
	return &csi.CreateSnapshotResponse{Snapshot: c.asSnapshot(snapshot)}, nil
}

func (c *controller) takeSnapshot(ctx context.Context, id string, req *csi.CreateSnapshotRequest) error {
	return c.store.volumes.with(ctx, req.GetSourceVolumeId(), func(volume disk) error {
		if _, err := c.store.snapshots.get(id); !errors.Is(err, errNotFound) {
			return err // a racing call has taken it, and no limit applies to a repeat
		}
		if err := volume.checkRestored(); err != nil {
			return err
		}
		if err := c.checkSnapshotLimits(volume); err != nil {
			return err
		}
		snapshot := disk{ID: id, Name: req.GetName(), Bytes: volume.Bytes, Block: volume.Block, Zones: volume.Zones, Source: source{Volume: volume.ID}}
		err := c.store.snapshots.add(snapshot, func(data string) error {
			return copyData(ctx, c.store.dataOf(c.store.volumes, volume), data)
		})
		if err != nil || c.config.SnapshotInterval == 0 {
			return err
		}
		volume.LastSnapshot = time.Now()
		return c.store.volumes.update(volume)
	})
}

func (c *controller) DeleteSnapshot(ctx context.Context, req *csi.DeleteSnapshotRequest) (*csi.DeleteSnapshotResponse, error) {
	switch {
	case c.config.has(noSnapshots):
		return nil, errNoSnapshots
	case req.GetSnapshotId() == "":
		return nil, missing("snapshot_id")
	}
	return &csi.DeleteSnapshotResponse{}, c.store.removeSnapshot(ctx, req.GetSnapshotId())
}

func (c *controller) removeSnapshotsOf(ctx context.Context, volume string) error {
	snapshots, err := c.store.snapshotsOf(volume)
	for _, snapshot := range snapshots {
		err = errors.Join(err, c.store.removeSnapshot(ctx, snapshot.ID))
	}
	return err
}

func (c *controller) asSnapshot(d disk) *csi.Snapshot {
	_, err := os.Stat(filepath.Join(c.store.volumes.folder, d.Source.Volume, SlowFile))
	slow := err == nil || (c.config.SnapshotDelay > 0 && time.Since(d.Created) < c.config.SnapshotDelay)
	return &csi.Snapshot{
		SnapshotId:     d.ID,
		SourceVolumeId: d.Source.Volume,
		SizeBytes:      d.Bytes,
		CreationTime:   timestamppb.New(d.Created),
		ReadyToUse:     !slow,
	}
}
