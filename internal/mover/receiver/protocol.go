//go:build linux

// Package receiver changes the target volumes as a sender asks, and has the sender's side of that conversation.
package receiver

import (
	"os"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/block"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/rsync"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/tree"
)

// hello opens a session. With no volume, it only asks for the names of the targets.
type hello struct{ Sender, Volume string }

// Target is the answer to a hello.
type Target struct {
	// Names are all the receiver's targets.
	Names []string
	// Epoch stays the same while this process has served no other sender for the volume.
	// What a sender remembers about a target holds only within one epoch.
	Epoch string
	// Machine is the receiver's [Machine].
	Machine string
	// Grain is the steps in which a file volume keeps times.
	Grain time.Duration
	// IsBlock is set for a block volume, which has a Size and an Identity.
	IsBlock  bool
	Size     int64
	Identity string
}

// Machine is the same for two processes only if they run on one kernel. It is empty if that cannot be told.
func Machine() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

type operation uint8

const (
	checkEmpty operation = iota + 1
	flush
	list
	measureRoom
	checkOwnable
	prepare
	runRsync
	setRoot
	sumFiles
	sumChunks
	writeChunks
)

// request has an operation, and the fields that this operation needs.
type request struct {
	Operation   operation
	Expected    int
	Entries     tree.Listing
	Preparation tree.Preparation
	Paths       []string
	MakeHoles   bool
	Extents     []block.Extent
	Chunks      []block.Chunk
}

// reply has a failure, or the fields that answer the request.
type reply struct {
	Failure   *moverapi.Failure
	Target    Target
	Listing   tree.Listing
	Room      tree.Room
	Exit      rsync.Exit
	RootIsSet bool
	FileSums  []tree.Sum
	ChunkSums []block.Sum
}
