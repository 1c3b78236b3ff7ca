// Package source has the kinds of data that a swap's new volumes can hold. Each kind is one file, and one case in [Of].
package source

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// Source is the part of a swap that depends on what the new volumes hold. No step or check asks which kind it has.
// The planner calls Choose and Check, which change nothing in the cluster. A running swap calls the rest, in this order.
type Source interface {
	Traits() Traits
	// Choose finds what one claim's new volume is made from.
	Choose(context.Context, *Claim) error
	// Check runs once Choose has had every claim, and each member has a node.
	Check(context.Context, []*Member) (Findings, error)

	// Prepare does all that can be done while the members run.
	Prepare(context.Context, Run) error
	// LockNew sets a claim's new volume to Retain, and makes it this swap's.
	LockNew(context.Context, Run, *v1alpha1.SwapClaim, *corev1.PersistentVolume) error
	// StillPrepared tells whether what Prepare has done still holds. If not, a swap that has stopped nobody prepares again.
	StillPrepared(context.Context, Run) (bool, error)
	// AwaitStop returns nil once the members may be stopped.
	AwaitStop(context.Context) error
	// Copy is the step between Stop and Switch, which only a source with [Traits.Copies] has.
	Copy(context.Context, Run) error
	// Spoil gives up what Copy has done, because a member has run again.
	Spoil(Run)
	// CheckNew is the last look at a claim's new volume before any claim is deleted.
	CheckNew(context.Context, Run, *v1alpha1.SwapClaim) error
	// Finish hands over what the source has kept on the side. originals has, by claim, the PV that the claim was put back on.
	Finish(ctx context.Context, originals map[string]string) error
	// Describe says what a claim's new volume holds, for its record.
	Describe(*v1alpha1.SwapClaim) string
}

// Of returns the source that swap asks for. c must read live.
func Of(c client.Client, swap *v1alpha1.VolumeSwap) Source {
	switch from, base := swap.Spec.From.Data(), (empty{c, swap}); {
	case swap.Borrows():
		return borrowedData{snapshotData{base}}
	case swap.Spec.From.Volumes != nil:
		return givenVolumes{base}
	case from.Current && swap.Status.Method == v1alpha1.ByCopy:
		return copiedData{base}
	case from.Current:
		return currentData{base}
	case from.Empty:
		return base
	default:
		return snapshotData{base}
	}
}

// Traits are the facts about a source from which the planner and the steps decide.
type Traits struct {
	// Relocates is true if a member is to leave its zone, unless the swap names a place.
	Relocates bool
	// Copies is true if the new volumes get the stopped members' data. A member that runs again spoils them.
	Copies bool
	// MadeAfterStop is true if the new volumes do not exist before then.
	MadeAfterStop bool
	// KeepsMounted is true if the swap's own pods have the old and the new volumes mounted until Copy has ended.
	KeepsMounted bool
	// Given is true if the new volumes existed before the swap, which then never deletes them.
	Given bool
}

// Claim is one claim while it is planned. Choose fills in the source's part of Planned, and the fields below PV.
type Claim struct {
	Planned v1alpha1.SwapClaim
	Slot    member.Slot
	// PVC is the claim that will be created, if there is none. PV is nil for a claim that the swap seeds.
	PVC *corev1.PersistentVolumeClaim
	PV  *corev1.PersistentVolume
	// Siblings are all claims of its member, with itself.
	Siblings []*Claim
	// Class makes the new volume. It is nil if that exists already, and Given is then set.
	Class   *storagev1.StorageClass
	Given   *corev1.PersistentVolume
	Profile profile.Profile
	// Size is the new volume's. It starts as what the claim asks for.
	Size resource.Quantity
	// Reach, if set, is the only nodes from which the source can be had.
	Reach placement.NodeTest
	// candidates are the Available PVs that would do, smallest first, in a class that has no provisioner.
	candidates []*corev1.PersistentVolume
	// unlocated is true for a hostPath PV with no node affinity. PV is then a copy that has the affinity which the swap will give it.
	unlocated bool
}

// Member is one member while it is planned. Check fills in the source's part of Planned.
type Member struct {
	Planned *v1alpha1.SwapMember
	Claims  []*Claim
	// Pod is nil if it has none.
	Pod *corev1.Pod
	// Node is the one chosen for its new volumes.
	Node *corev1.Node
	// OldNodes are those that reach its present volumes and run their drivers.
	OldNodes []*corev1.Node
}

// Driver is the one that will have the new volume.
func (c *Claim) Driver() string {
	if c.Class != nil {
		return volumes.ServingDriver(c.Class.Provisioner)
	}
	return volumes.HeldUnder(cmp.Or(c.PV, c.Given)).Driver
}

// Findings are what the checks add to a plan.
type Findings struct {
	// Warnings are what the user should know before agreeing, as whole sentences.
	Warnings []string
	// NoRehearsal is set if the driver's limits leave a move only its final snapshot.
	NoRehearsal bool
}

// Run is what a running swap does for its source.
type Run interface {
	// Save stores the swap's status.
	Save(context.Context) error
	// WorthRehearsing tells whether a move that fails after Stop would cost more than a rehearsal.
	WorthRehearsing(context.Context) (bool, error)
	// Members returns the members as they are now.
	Members(context.Context) ([]workload.Member, error)
	// Pods creates and removes the swap's own pods.
	Pods() tools.Pods
	// Patience is how long an error has to last before the swap gives up.
	Patience() time.Duration
	// Probe returns nil once each claim's class is known to make volumes that are separate storage.
	Probe(context.Context) error
	// MakeVolumes returns nil once each claim has a new volume, which is restored from the claim's VolumeSnapshot if it has one.
	MakeVolumes(context.Context) error
	// MakeReadable returns nil once a claim's old volume can be snapshotted or mounted through the claim that pvc.Readable names.
	MakeReadable(context.Context, *v1alpha1.SwapClaim) error
	// TryMounts returns nil once the new volumes have been mounted and have left their nodes again, or that cannot be tried.
	TryMounts(context.Context) error
	// LeaveBehind gives up a claim's new volume, which has turned out to hold somebody's files.
	LeaveBehind(*v1alpha1.SwapClaim)
	// StartOver gives up the new volumes, and forgets the snapshots that they were made from.
	StartOver()
	// HasLasted tells whether the driver's answer about a claim is final.
	HasLasted(planned *v1alpha1.SwapClaim, message string) bool
	// LockMade locks a volume that the swap has made.
	LockMade(context.Context, *v1alpha1.SwapClaim, *corev1.PersistentVolume) error
	// LockGiven locks a volume that existed before, once it has passed check.
	LockGiven(ctx context.Context, pv *corev1.PersistentVolume, check func() error) error
	// CachedVolumes has every PV, trimmed and not to be changed. A live list is too slow while a member is down.
	CachedVolumes(context.Context) ([]*corev1.PersistentVolume, error)
}
