// Package creation decides what a claim's new volume starts from, and where it goes. It does no I/O.
package creation

import (
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// Subject is whom a request is for.
type Subject struct {
	// Claim is nil if there is none. One that the request names, but that does not exist, has no UID.
	Claim *corev1.PersistentVolumeClaim
	// Replaced is true if the request is for an earlier claim, whose name another has taken.
	Replaced bool
	// Slots is what [member.Match] makes of Claim.
	Slots member.Candidates
}

// Slot is the claim's place in a set, or nil unless it has exactly one.
func (s Subject) Slot() *member.Slot { return s.Slots.Only() }

// Request is the volume that is asked for.
type Request struct {
	Name string
	// HasSource is true if the request names a source itself, and Clone if that source is a volume.
	HasSource, Clone          bool
	RequiredBytes, LimitBytes int64
	VolumeMode                corev1.PersistentVolumeMode
	Parameters                map[string]string
	// Offered is the request's topology, most preferred first.
	Offered []v1alpha1.Segments
}

// Facts is all that [Decide] goes by. An object that does not exist is nil.
type Facts struct {
	Subject
	Request Request
	// Record must have been read before the siblings. See [Outcome.Overtakes].
	Record          *v1alpha1.VolumeRecord
	Driver, ZoneKey string
	// DefaultMode holds where no annotation says otherwise.
	DefaultMode policy.Mode
	// WrappedSince is a time from which every request to the driver has left a record.
	WrappedSince time.Time
	// Uncounted is true for a caller that never sees the driver's reply, and so has no use for a count of attempts.
	Uncounted bool

	// Known lists which of the facts below have been read. Most decisions need few of them.
	Known []Fact

	Namespace, CSIDriver policy.Annotations
	Class                *storagev1.StorageClass
	Siblings             []Sibling
	// ClaimRecords and ClaimPVs are those of every claim that has had this claim's name.
	ClaimRecords []*v1alpha1.VolumeRecord
	ClaimPVs     []*corev1.PersistentVolume
	// Events are the claim's Events with the reason Provisioning.
	Events         []*corev1.Event
	Snapshots      snapshots.Shelf
	NoSnapshotCRDs bool
	// SourceContent and SourceClass are those of [MissingError.Source].
	SourceContent *snapshotv1.VolumeSnapshotContent
	SourceClass   *snapshotv1.VolumeSnapshotClass
	// SourceRecords are those of the volume that SourceContent was taken from.
	SourceRecords             []*v1alpha1.VolumeRecord
	Nodes                     []*corev1.Node
	CSINodes                  []*storagev1.CSINode
	HasTopology, HasSnapshots bool
}

// Fact names a part of [Facts] that is read only if the decision needs it.
type Fact string

// Each fact stands for the field of its name, and for those in its comment.
const (
	Namespace     Fact = "namespace"
	CSIDriver     Fact = "CSIDriver"
	Class         Fact = "StorageClass"
	Siblings      Fact = "member's other claims"
	ClaimRecords  Fact = "claim's records" // ClaimPVs
	Events        Fact = "claim's Events"
	Snapshots     Fact = "VolumeSnapshots"  // NoSnapshotCRDs
	SourceContent Fact = "source's content" // SourceClass
	SourceRecords Fact = "source's records"
	Nodes         Fact = "nodes" // CSINodes
	HasTopology   Fact = "driver's topology capability"
	HasSnapshots  Fact = "driver's snapshot capability"
)

// MissingError asks the caller to read a fact, add it to [Facts.Known], and call [Decide] again.
type MissingError struct {
	Fact Fact
	// Source is the VolumeSnapshot that the volume starts from, once that is known.
	Source types.NamespacedName
}

func (e *MissingError) Error() string { return "the decision needs the " + string(e.Fact) }
