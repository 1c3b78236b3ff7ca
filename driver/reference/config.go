// Package reference is a small CSI driver with real data in folders, for the demo and for tests.
//
// By default it admits a volume on any number of nodes at once, whatever its access mode or zone, and
// deletes a volume that is in use, so that any refusal is the proxy's. Several processes, a controller
// and one for each node, make one storage system by sharing a root folder:
//
//	volumes/ID/data      a folder, or a block volume's file; a folder made by hand is a volume too
//	volumes/ID/slow      made by hand: see SlowFile
//	shared/SUBDIR/       the data of the volumes that name it, with the quirk shared-folders
//	snapshots/ID/data    a full copy
//	nodes/HASH/          what one node has published
//	scratch/             what is being made or removed
//
// Each change outside shared/ appears at once or not at all, even if its process is killed. Nothing
// is synced to disk and a folder may outgrow its size, so it is no home for data that matters.
package reference

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultName is the driver's name unless Config.Name gives another.
	DefaultName = "reference.csi-ordinal.io"
	// ZoneKey is the topology key of a zone, unless Config.ZoneKey gives another.
	ZoneKey = "topology.reference.csi-ordinal.io/zone"
	// SlowFile is made beside a volume's data. Until it is removed, the volume's snapshots are
	// reported as not ready, as a cloud's are while they upload.
	SlowFile = "slow"
)

// Config describes one process of the driver.
type Config struct {
	Endpoint string // the socket to listen on, in any spelling
	Root     string // the folder that every process of the driver shares
	Name     string
	NodeID   string
	Zone     string // the node's zone, and that of a volume whose request names none

	// ZoneKey is set to stand in for a cloud's driver, whose key Kubernetes' migration of in-tree PVs knows.
	ZoneKey string
	// Region is reported beside each zone. Without one, the migration works it out from the zone's name, which must then be the cloud's.
	Region string

	Attach bool // offer ControllerPublishVolume
	Stage  bool // offer NodeStageVolume
	Block  bool // offer block volumes

	// Fence makes an attachment real, as a cloud disk's is: one node at a time can use a volume, and a
	// detach cuts that node off. Without Fence a detach does nothing. It needs Attach.
	Fence bool
	// MaxSnapshots is how many snapshots one volume can have. Zero means no limit.
	MaxSnapshots int
	// SnapshotInterval is the least time between two snapshots of one volume, deleted ones included.
	SnapshotInterval time.Duration
	// SnapshotDelay is how long a new snapshot is reported as not ready.
	SnapshotDelay time.Duration
	// RestoreDelay makes restores lazy. CreateVolume answers at once, but the volume cannot be used
	// for this long, and is lost if its snapshot is deleted meanwhile.
	RestoreDelay time.Duration
	// Failures are errors that pass. Each process counts its own calls.
	Failures []Failure

	// MountTable makes the driver link instead of mount, and list its links in this file as
	// /proc/self/mountinfo would. Emptying the file is a reboot.
	MountTable string
	// CallLog is a file that gets one Call a line, as JSON. Processes may share it.
	CallLog string
	// Quirks imitate real drivers: ignore-topology, no-topology, no-snapshots, zonal-snapshots,
	// bare-retry, shared-folders, hidden-folders and dependent-snapshots.
	Quirks []string
}

type quirk string

const (
	ignoreTopology quirk = "ignore-topology" // every volume lands in the process's own zone
	noTopology     quirk = "no-topology"     // neither nodes nor volumes have zones
	noSnapshots    quirk = "no-snapshots"    // no snapshots or clones; a source gives an empty volume and OK
	zonalSnapshots quirk = "zonal-snapshots" // a snapshot is refused outside its volume's zone
	bareRetry      quirk = "bare-retry"      // a repeated CreateVolume neither compares nor returns source and topology

	sharedFolders      quirk = "shared-folders"      // volumes with the same subDir parameter are one folder
	hiddenFolders      quirk = "hidden-folders"      // a volume's context does not show its subDir
	dependentSnapshots quirk = "dependent-snapshots" // deleting a volume deletes its snapshots
)

func (c Config) has(q quirk) bool { return slices.Contains(c.Quirks, string(q)) }

func (c Config) validate() error {
	known := []string{
		string(ignoreTopology), string(noTopology), string(noSnapshots), string(zonalSnapshots), string(bareRetry),
		string(sharedFolders), string(hiddenFolders), string(dependentSnapshots),
	}
	for _, name := range c.Quirks {
		if !slices.Contains(known, name) {
			return fmt.Errorf("quirk %q is unknown; choose from %s", name, strings.Join(known, ", "))
		}
	}
	for _, failure := range c.Failures {
		if err := failure.validate(); err != nil {
			return fmt.Errorf("--fail: %w", err)
		}
	}
	switch {
	case c.Root == "":
		return errors.New("the root folder is missing; set --root")
	case c.NodeID == "":
		return errors.New("the node ID is missing; set --node-id")
	case c.Zone == "" && !c.has(noTopology):
		return errors.New("the zone is missing; set --zone or --zone-file")
	case c.Fence && !c.Attach:
		return errors.New("--fence needs --attach")
	case c.Fence && c.has(sharedFolders):
		return fmt.Errorf("one node cannot be cut off from a shared folder; drop --fence or the quirk %s", sharedFolders)
	case c.MaxSnapshots < 0 || min(c.SnapshotInterval, c.SnapshotDelay, c.RestoreDelay) < 0:
		return errors.New("--max-snapshots, --snapshot-interval, --snapshot-delay and --restore-delay cannot be negative")
	}
	return nil
}
