package reference

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func (d disk) isRestoring() bool { return time.Now().Before(d.RestoreEnds) }

// checkRestored refuses the use of a volume whose restore has not finished.
func (d disk) checkRestored() error {
	switch {
	case d.RestoreFailed:
		return status.Errorf(codes.DataLoss, "volume %q has no data: snapshot %q was deleted during the restore",
			d.ID, d.Source.Snapshot)
	case d.isRestoring():
		return status.Errorf(codes.Aborted, "volume %q is still being restored", d.ID)
	}
	return nil
}

// removeSnapshot also fails, for good, every restore that still needs the snapshot.
func (s *store) removeSnapshot(ctx context.Context, id string) error {
	if err := s.snapshots.remove(ctx, id); err != nil {
		return err
	}
	volumes, err := s.volumes.list()
	if err != nil {
		return err
	}
	for _, listed := range volumes {
		if listed.Source.Snapshot != id || !listed.isRestoring() {
			continue
		}
		err := s.volumes.with(ctx, listed.ID, func(volume disk) error {
			volume.RestoreFailed = true
			return s.volumes.update(volume)
		})
		if err != nil && !errors.Is(err, errNotFound) {
			return err
		}
	}
	return nil
}
