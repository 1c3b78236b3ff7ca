package fakenode

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Write is one write that a pod has acknowledged.
type Write struct {
	Claim string
	Pod   types.UID
	// Number counts the writes under the claim's name, from 1.
	Number int
}

// Disk is a volume or a snapshot in the backend.
type Disk struct {
	ID, Zone string
	Bytes    int64
	// Writes are the contents, oldest first.
	Writes []Write
	// Corrupt makes a pod crash-loop.
	Corrupt bool
	// Unfinished is set from a mover's first write to the end of a final pass.
	Unfinished bool
}

// Work is something that a test can hold up.
type Work string

const (
	// Creating is held before the backend makes a volume, as when a proxy refuses CreateVolume.
	Creating Work = "creating"
	// Provisioning is held after the backend has made a volume, and before its PV exists.
	Provisioning Work = "provisioning"
	// Snapshotting is held after a snapshot is cut, and before it is ready.
	Snapshotting Work = "snapshotting"
	// Resizing is held before a volume grows.
	Resizing Work = "resizing"
	// Starting is held before a pod mounts its volumes.
	Starting Work = "starting"
	// Stopping is held while a terminating pod still writes.
	Stopping Work = "stopping"
	// Confirming is held after a terminating pod has ended, and before kubelet confirms its deletion.
	Confirming Work = "confirming"
	// Unstaging is held after a pod has ended. Its last write has not reached the disk, and its hold and
	// VolumeAttachment are still there.
	Unstaging Work = "unstaging"
	// Detaching is held after that, while only the VolumeAttachment is left.
	Detaching Work = "detaching"
)

// backend is a driver's storage, and what is mounted from it.
type backend struct {
	quirks Driver

	mu                 sync.Mutex
	volumes, snapshots map[string]*Disk
	acknowledged       map[string][]Write
	mounts             map[types.UID]*mount
	held               map[Work]int
	harms              []string
	// folders has each volume's folder, if it is in one, and origins each snapshot's volume.
	folders, origins map[string]string
	// lastCut is when each volume's last snapshot was taken.
	lastCut map[string]time.Time
	tries   map[types.UID]tries
	// unflushed has, by volume, the writes that only a node's memory holds.
	unflushed map[string][]Write
	killed    map[types.UID]bool
}

func newBackend(quirks Driver) *backend {
	return &backend{
		quirks: quirks, volumes: map[string]*Disk{}, snapshots: map[string]*Disk{},
		acknowledged: map[string][]Write{}, mounts: map[types.UID]*mount{}, held: map[Work]int{},
		folders: map[string]string{}, origins: map[string]string{}, lastCut: map[string]time.Time{},
		tries: map[types.UID]tries{}, unflushed: map[string][]Write{}, killed: map[types.UID]bool{},
	}
}

// Volumes is a copy of the backend's volumes, by ID. A provisioned volume's ID is "vol-" and its PV's name,
// unless it is in a folder.
func (b *backend) Volumes() map[string]Disk { return b.copies(b.volumes) }

// Snapshots is a copy of the backend's snapshots, by ID.
func (b *backend) Snapshots() map[string]Disk { return b.copies(b.snapshots) }

// AddVolume puts a volume into the backend, for a PV made by hand. It leaves one of that ID as it is.
func (b *backend) AddVolume(volume Disk) { b.add(b.volumes, volume) }

// AddSnapshot is AddVolume for a snapshot that is to be imported.
func (b *backend) AddSnapshot(snapshot Disk) { b.add(b.snapshots, snapshot) }

// Acknowledged is every write under a claim's name so far, whichever volume took it.
func (b *backend) Acknowledged(claim string) []Write {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.acknowledged[claim])
}

// Harms lists what has been done to volumes so far that fails the test when it ends.
func (b *backend) Harms() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.harms)
}

// Hold keeps work from finishing until release is called.
func (b *backend) Hold(work Work) (release func()) {
	count := func(by int) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.held[work] += by
		if b.held[Unstaging] == 0 {
			for id := range b.unflushed {
				b.flush(id)
			}
		}
	}
	count(1)
	return sync.OnceFunc(func() { count(-1) })
}

func (b *backend) holds(work Work) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held[work] > 0
}

func (b *backend) add(to map[string]*Disk, disk Disk) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if to[disk.ID] != nil {
		return
	}
	disk.Writes = slices.Clip(disk.Writes)
	to[disk.ID] = &disk
}

func (b *backend) copies(of map[string]*Disk) map[string]Disk {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := map[string]Disk{}
	for id, disk := range of {
		copied := *disk
		copied.Writes = slices.Clip(disk.Writes) // writes are only ever appended
		all[id] = copied
	}
	return all
}
