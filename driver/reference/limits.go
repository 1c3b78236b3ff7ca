package reference

import (
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// checkSnapshotLimits refuses one more snapshot of the volume, with the codes of vSphere's and DigitalOcean's
// drivers. Call it under the volume's lock.
func (c *controller) checkSnapshotLimits(volume disk) error {
	interval := c.config.SnapshotInterval
	if interval > 0 && time.Since(volume.LastSnapshot) < interval {
		return status.Errorf(codes.Internal, "volume %q can have one snapshot in %s", volume.ID, interval)
	}
	if c.config.MaxSnapshots == 0 {
		return nil
	}
	snapshots, err := c.store.snapshotsOf(volume.ID)
	if err == nil && len(snapshots) >= c.config.MaxSnapshots {
		return status.Errorf(codes.FailedPrecondition, "volume %q has reached its limit of %d snapshots",
			volume.ID, c.config.MaxSnapshots)
	}
	return err
}

func (s *store) snapshotsOf(volume string) ([]disk, error) {
	snapshots, err := s.snapshots.list()
	return slices.DeleteFunc(snapshots, func(snapshot disk) bool { return snapshot.Source.Volume != volume }), err
}
