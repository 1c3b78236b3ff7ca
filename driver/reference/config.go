// Package reference is a small CSI driver with real data in folders, for the demo and for tests.
//
// It admits a volume on any number of nodes at once, whatever its access mode or zone, and deletes
// a volume that is in use, so that any refusal is the proxy's. Several processes, a controller and
// one for each node, make one storage system by sharing a root folder:
//
//	volumes/ID/data      a folder, or a block volume's file; a folder made by hand is a volume too
//	volumes/ID/slow      made by hand: see SlowFile
//	snapshots/ID/data    a full copy
//	nodes/HASH/          what one node has published
//	scratch/             what is being made or removed
//
// Each change appears at once or not at all, even if its process is killed. Nothing is synced to
// disk and a folder may outgrow its size, so it is no home for data that matters.
package reference

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// DefaultName is the driver's name unless Config.Name gives another.
	DefaultName = "reference.csi-ordinal.io"
	// ZoneKey is the driver's one topology key.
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

	Attach bool // offer ControllerPublishVolume
	Stage  bool // offer NodeStageVolume
	Block  bool // offer block volumes

	// MountTable makes the driver link instead of mount, and list its links in this file as
	// /proc/self/mountinfo would. Emptying the file is a reboot.
	MountTable string
	// CallLog is a file that gets one Call a line, as JSON. Processes may share it.
	CallLog string
	// Quirks imitate real drivers: ignore-topology, no-topology, no-snapshots, zonal-snapshots
	// and bare-retry.
	Quirks []string
}

type quirk string

const (
	ignoreTopology quirk = "ignore-topology" // every volume lands in the process's own zone
	noTopology     quirk = "no-topology"     // neither nodes nor volumes have zones
	noSnapshots    quirk = "no-snapshots"    // no snapshots or clones; a source gives an empty volume and OK
	zonalSnapshots quirk = "zonal-snapshots" // a snapshot is refused outside its volume's zone
	bareRetry      quirk = "bare-retry"      // a repeated CreateVolume neither compares nor returns source and topology
)

func (c Config) has(q quirk) bool { return slices.Contains(c.Quirks, string(q)) }

func (c Config) validate() error {
	known := []string{string(ignoreTopology), string(noTopology), string(noSnapshots), string(zonalSnapshots), string(bareRetry)}
	for _, name := range c.Quirks {
		if !slices.Contains(known, name) {
			return fmt.Errorf("quirk %q is unknown; choose from %s", name, strings.Join(known, ", "))
		}
	}
	switch {
	case c.Root == "":
		return errors.New("the root folder is missing; set --root")
	case c.NodeID == "":
		return errors.New("the node ID is missing; set --node-id")
	case c.Zone == "" && !c.has(noTopology):
		return errors.New("the zone is missing; set --zone or --zone-file")
	}
	return nil
}
