package reference

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const defaultBytes = 1 << 30

func (c *controller) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	if req.GetName() == "" {
		return nil, missing("name")
	}
	block, err := c.config.wantsBlock(req.GetVolumeCapabilities()...)
	if err != nil {
		return nil, err
	}
	want := disk{ID: "vol-" + hash(req.GetName()), Name: req.GetName(), Block: block}
	if want.SubDir, err = c.config.subDirOf(req, block); err != nil {
		return nil, err
	}
	if !c.config.has(noSnapshots) {
		if want.Source = sourceOf(req); req.GetVolumeContentSource() != nil && want.Source == (source{}) {
			return nil, missing("the content source's ID")
		}
	}

	volume, err := c.store.volumes.get(want.ID)
	repeated := err == nil
	if errors.Is(err, errNotFound) {
		if err := c.create(ctx, req, want); err != nil {
			return nil, err
		}
		volume, err = c.store.volumes.get(want.ID) // a racing call may have made it first
	}
	switch {
	case err != nil:
		return nil, err
	case volume.Block != want.Block || !fits(volume.Bytes, req.GetCapacityRange()):
		return nil, status.Errorf(codes.AlreadyExists, "volume %q exists with another size or access type", want.Name)
	case volume.SubDir != want.SubDir:
		return nil, status.Errorf(codes.AlreadyExists, "volume %q exists with another %s", want.Name, subDirKey)
	case repeated && c.config.has(bareRetry):
		volume.Source, volume.Zones = source{}, nil
	case volume.Source != want.Source:
		return nil, status.Errorf(codes.AlreadyExists, "volume %q exists with another source", want.Name)
	case !c.config.allows(req, volume.Zones):
		return nil, status.Errorf(codes.AlreadyExists, "volume %q exists in %q", want.Name, volume.Zones)
	}
	return &csi.CreateVolumeResponse{Volume: volume.asVolume(c.config)}, nil
}

func (c *controller) create(ctx context.Context, req *csi.CreateVolumeRequest, volume disk) (err error) {
	if volume.Source != (source{}) {
		return c.createFromSource(ctx, req, volume)
	}
	if volume.Bytes, err = chooseSize(req.GetCapacityRange(), 0); err != nil {
		return err
	}
	if volume.Zones, err = c.config.chooseZones(req, c.config.Zone); err != nil {
		return err
	}
	return c.store.addVolume(volume, volume.makeEmpty)
}

func (c *controller) createFromSource(ctx context.Context, req *csi.CreateVolumeRequest, volume disk) error {
	from, id := c.store.volumes, volume.Source.Volume
	if volume.Source.Snapshot != "" {
		from, id = c.store.snapshots, volume.Source.Snapshot
	}
	return from.with(ctx, id, func(original disk) (err error) {
		if err := original.checkRestored(); err != nil {
			return err
		}
		if original.Block != volume.Block {
			return status.Errorf(codes.InvalidArgument, "%s %q has another access type", from.kind, id)
		}
		if volume.Bytes, err = chooseSize(req.GetCapacityRange(), original.Bytes); err != nil {
			return err
		}
		home := c.config.Zone
		zonal := c.config.has(zonalSnapshots) && volume.Source.Snapshot != "" && len(original.Zones) > 0
		if zonal {
			home = original.Zones[0]
		}
		if volume.Zones, err = c.config.chooseZones(req, home); err != nil {
			return err
		}
		if zonal && !overlap(volume.Zones, original.Zones) {
			return status.Errorf(codes.InvalidArgument, "snapshot %q can be restored only in %q, not in %q", id, original.Zones, volume.Zones)
		}
		if volume.Source.Snapshot != "" && c.config.RestoreDelay > 0 {
			volume.RestoreEnds = time.Now().Add(c.config.RestoreDelay)
		}
		return c.store.addVolume(volume, func(data string) error {
			if err := copyData(ctx, c.store.dataOf(from, original), data); err != nil {
				return err
			}
			return volume.grow(data)
		})
	})
}

// chooseSize returns the size asked for, which must hold a source of sourceBytes.
func chooseSize(asked *csi.CapacityRange, sourceBytes int64) (int64, error) {
	if asked.GetRequiredBytes() < 0 || asked.GetLimitBytes() < 0 {
		return 0, status.Error(codes.InvalidArgument, "the capacity range is negative")
	}
	size := cmp.Or(asked.GetRequiredBytes(), sourceBytes, min(defaultBytes, asked.GetLimitBytes()), defaultBytes)
	switch {
	case size < sourceBytes:
		return 0, status.Errorf(codes.OutOfRange, "%d bytes cannot hold a source of %d", size, sourceBytes)
	case !fits(size, asked):
		return 0, status.Errorf(codes.OutOfRange, "%d bytes are over the limit of %d", size, asked.GetLimitBytes())
	}
	return size, nil
}

func fits(size int64, asked *csi.CapacityRange) bool {
	return size >= asked.GetRequiredBytes() && (asked.GetLimitBytes() == 0 || size <= asked.GetLimitBytes())
}

func sourceOf(req *csi.CreateVolumeRequest) source {
	from := req.GetVolumeContentSource()
	return source{Snapshot: from.GetSnapshot().GetSnapshotId(), Volume: from.GetVolume().GetVolumeId()}
}

func (d disk) asVolume(config Config) *csi.Volume {
	volume := &csi.Volume{VolumeId: d.ID, CapacityBytes: d.Bytes}
	if d.SubDir != "" && !config.has(hiddenFolders) {
		volume.VolumeContext = map[string]string{subDirKey: d.SubDir}
	}
	for _, zone := range d.Zones {
		volume.AccessibleTopology = append(volume.AccessibleTopology, config.topologyOf(zone))
	}
	switch {
	case d.Source.Snapshot != "":
		volume.ContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{
			Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: d.Source.Snapshot},
		}}
	case d.Source.Volume != "":
		volume.ContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Volume{
			Volume: &csi.VolumeContentSource_VolumeSource{VolumeId: d.Source.Volume},
		}}
	}
	return volume
}
