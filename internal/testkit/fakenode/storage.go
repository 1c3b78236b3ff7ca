package fakenode

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"
)

// retryInterval is the time between two tries that count towards [Driver.PassingErrors].
const retryInterval = 4 * tick

// tries counts the calls for one snapshot or restore.
type tries struct {
	count int
	last  time.Time
}

// sharing lists the volume of this ID and the others in its folder. The caller holds mu.
func (b *backend) sharing(id string) []*Disk {
	var disks []*Disk
	for other, disk := range b.volumes {
		if other == id || (b.folders[id] != "" && b.folders[other] == b.folders[id]) {
			disks = append(disks, disk)
		}
	}
	return disks
}

// noteHarm records what was done to a volume, if a pod has it mounted. The caller holds mu.
func (b *backend) noteHarm(id, done string) {
	for _, m := range b.mounts {
		for claim, mounted := range m.volumes {
			if mounted == id {
				b.harms = append(b.harms, fmt.Sprintf("volume %q was %s while it was mounted for claim %q", id, done, claim))
			}
		}
	}
}

// createVolume tells whether disk is new. In a folder that is in use, an empty volume has what is there already,
// and a restored one overwrites it.
func (b *backend) createVolume(disk Disk, folder string, restored bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.volumes[disk.ID] != nil {
		return false
	}
	b.folders[disk.ID] = folder
	for _, other := range b.sharing(disk.ID) {
		if restored {
			b.noteHarm(other.ID, "overwritten")
			other.Writes, other.Corrupt = slices.Clip(disk.Writes), disk.Corrupt
		} else {
			disk.Writes, disk.Corrupt = other.Writes, other.Corrupt
		}
	}
	disk.Writes = slices.Clip(disk.Writes)
	b.volumes[disk.ID] = &disk
	return true
}

func (b *backend) deleteVolume(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, disk := range b.sharing(id) {
		b.noteHarm(disk.ID, "deleted")
		delete(b.volumes, disk.ID)
		if b.quirks.SnapshotsDieWithVolume {
			maps.DeleteFunc(b.snapshots, func(snapshot string, _ *Disk) bool { return b.origins[snapshot] == disk.ID })
		}
	}
}

// createSnapshot does nothing if the snapshot of this ID has been cut already.
func (b *backend) createSnapshot(id, volume string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.origins[id] != "" {
		return nil
	}
	existing := 0
	for snapshot := range b.snapshots {
		if b.origins[snapshot] == volume {
			existing++
		}
	}
	var disk Disk
	switch {
	case b.volumes[volume] != nil:
		disk = *b.volumes[volume]
	case b.folders[volume] != "":
		return status.Errorf(codes.Internal, "there is no folder %q", b.folders[volume])
	}
	switch {
	case b.quirks.MaxSnapshots > 0 && existing >= b.quirks.MaxSnapshots:
		return status.Errorf(codes.ResourceExhausted, "a volume can have at most %d snapshots", b.quirks.MaxSnapshots)
	case time.Since(b.lastCut[volume]) < b.quirks.SnapshotInterval:
		return status.Errorf(codes.ResourceExhausted, "a volume can have one snapshot in %s", b.quirks.SnapshotInterval)
	}
	disk.ID, disk.Writes = id, slices.Clip(disk.Writes)
	b.snapshots[id], b.origins[id], b.lastCut[volume] = &disk, volume, time.Now()
	return nil
}

// throttle refuses the first tries for the claim or VolumeSnapshot of this UID, as GCE reports a rate limit.
func (b *backend) throttle(object types.UID) error {
	if b.quirks.PassingErrors == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	made := b.tries[object]
	if time.Since(made.last) >= retryInterval {
		made = tries{count: made.count + 1, last: time.Now()}
		b.tries[object] = made
	}
	if made.count > b.quirks.PassingErrors {
		return nil
	}
	return status.Error(codes.PermissionDenied, "rate limit exceeded")
}
