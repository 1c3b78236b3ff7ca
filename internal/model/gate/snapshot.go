package gate

import (
	"cmp"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// SnapshotDeletion is a request to delete a VolumeSnapshot.
type SnapshotDeletion interface {
	Request
	// Target is the VolumeSnapshot.
	Target() *snapshotv1.VolumeSnapshot
}

// SwapSnapshot asks to delete a snapshot that a swap took, once that swap has ended.
type SwapSnapshot struct {
	Snapshot *snapshotv1.VolumeSnapshot
	Now      time.Time
	// ReadyOn is the PV behind the snapshot's claim, if the member that the snapshot awaits is Ready.
	ReadyOn string
}

// Target implements [SnapshotDeletion].
func (s SwapSnapshot) Target() *snapshotv1.VolumeSnapshot { return s.Snapshot }

func (s SwapSnapshot) refusal() *Refusal {
	annotations := s.Snapshot.Annotations
	until, ends := KeptUntil(s.Snapshot)
	original, putBack := annotations[v1alpha1.OriginalVolumeAnnotation]
	switch member := annotations[v1alpha1.AwaitsReadyAnnotation]; {
	case !ends:
		return no(NotOurs, "its swap is running, or a user has taken the annotation %s off to keep it", v1alpha1.KeptUntilAnnotation)
	case putBack && !snapshots.Cut(s.Snapshot):
		return nil // it holds nothing, and would keep its claim from being deleted
	case member != "" && s.ReadyOn == "":
		return no(MemberNotReady, "member %s has not been Ready since the swap, so this may be the last copy of its data", member)
	case putBack && s.ReadyOn != "" && s.ReadyOn == original:
		return nil
	case s.Now.Before(until):
		return no(Kept, "its time is not up")
	}
	return nil
}

// UncutSnapshot asks to delete a snapshot that a running swap has asked for, and the driver has never taken.
type UncutSnapshot struct {
	Snapshot *snapshotv1.VolumeSnapshot
	Swap     types.UID
}

// Target implements [SnapshotDeletion].
func (u UncutSnapshot) Target() *snapshotv1.VolumeSnapshot { return u.Snapshot }

func (u UncutSnapshot) refusal() *Refusal {
	switch {
	case u.Swap == "" || u.Snapshot.Labels[v1alpha1.SwapLabel] != string(u.Swap):
		return no(NotOurs, "it is not this swap's")
	case snapshots.Cut(u.Snapshot):
		return no(Kept, "it may be the last copy of its data")
	}
	return nil
}

// PurgeSnapshot asks to delete a snapshot that a swap took, before its time is up, because an admin has said so.
type PurgeSnapshot struct {
	Snapshot *snapshotv1.VolumeSnapshot
	// WantedBy names what is going to read the snapshot. It is empty if nothing is.
	WantedBy string
}

// Target implements [SnapshotDeletion].
func (p PurgeSnapshot) Target() *snapshotv1.VolumeSnapshot { return p.Snapshot }

func (p PurgeSnapshot) refusal() *Refusal {
	switch _, ends := KeptUntil(p.Snapshot); {
	case !ends:
		return no(NotOurs, "it is not one that a finished swap keeps")
	case p.WantedBy != "":
		return no(InUse, "%s needs it", p.WantedBy)
	}
	return nil
}

// KeptUntil is when the time of a swap's snapshot is up. It returns false for a snapshot that has no such time.
func KeptUntil(v *snapshotv1.VolumeSnapshot) (time.Time, bool) {
	until, err := time.Parse(time.RFC3339, v.Annotations[v1alpha1.KeptUntilAnnotation])
	return until, err == nil && v.Labels[v1alpha1.SwapLabel] != ""
}

// SurplusSnapshot asks to delete a part of an old snapshot, because its series has enough newer ones.
type SurplusSnapshot struct {
	Snapshot *snapshotv1.VolumeSnapshot
	// Series is the target whose snapshots are being thinned out, as in sts/db.
	Series string
	// NewerReady counts the whole, ready snapshots of the series that stay.
	NewerReady int
	// WantedBy names what is going to read the snapshot. It is empty if nothing is.
	WantedBy string
}

// Target implements [SnapshotDeletion].
func (s SurplusSnapshot) Target() *snapshotv1.VolumeSnapshot { return s.Snapshot }

func (s SurplusSnapshot) refusal() *Refusal {
	switch {
	case s.Series == "" || s.Snapshot.Annotations[v1alpha1.SeriesAnnotation] != s.Series:
		return no(NotOurs, "it is not in the series of %s", s.Series)
	case s.WantedBy != "":
		return no(InUse, "%s needs it", s.WantedBy)
	case s.NewerReady < 1:
		return no(Kept, "no newer snapshot is ready")
	}
	return nil
}

// FailedSnapshot asks to delete a part of a snapshot that can never be whole.
type FailedSnapshot struct {
	// Snapshot is the object that the caller's own create returned.
	Snapshot *snapshotv1.VolumeSnapshot
	// Name is the name of the snapshot that has failed.
	Name string
}

// Target implements [SnapshotDeletion].
func (f FailedSnapshot) Target() *snapshotv1.VolumeSnapshot { return f.Snapshot }

func (f FailedSnapshot) refusal() *Refusal {
	name := cmp.Or(f.Snapshot.Labels[v1alpha1.SnapshotLabel], f.Snapshot.Labels[v1alpha1.UnconfirmedLabel])
	if f.Name == "" || f.Snapshot.UID == "" || name != f.Name {
		return no(NotOurs, "it was not created as a part of snapshot %s", f.Name)
	}
	return nil
}

// AbandonedSnapshot asks to delete a VolumeSnapshot that a command asked for under a hook, and never confirmed.
type AbandonedSnapshot struct {
	Snapshot *snapshotv1.VolumeSnapshot
	// Now is the API server's time.
	Now time.Time
	// Claim has the name of the snapshot's source. It is nil if there is none.
	Claim *corev1.PersistentVolumeClaim
	// WantedBy names what is going to read the snapshot. It is empty if nothing is.
	WantedBy string
}

// Target implements [SnapshotDeletion].
func (a AbandonedSnapshot) Target() *snapshotv1.VolumeSnapshot { return a.Snapshot }

func (a AbandonedSnapshot) refusal() *Refusal {
	created := a.Snapshot.CreationTimestamp.Time
	within, err := time.ParseDuration(a.Snapshot.Annotations[v1alpha1.ConfirmWithinAnnotation])
	claimGone := a.Claim == nil || a.Claim.DeletionTimestamp != nil || a.Claim.CreationTimestamp.After(created)
	switch {
	case !snapshots.Unconfirmed(a.Snapshot) || err != nil:
		return no(NotOurs, "it is confirmed, or a user has taken the annotation %s off to keep it", v1alpha1.ConfirmWithinAnnotation)
	case a.Now.Before(created.Add(within)):
		return no(InUse, "it is unconfirmed, and its command may still be running")
	case a.WantedBy != "":
		return no(InUse, "%s needs it", a.WantedBy)
	case claimGone && snapshots.Cut(a.Snapshot):
		return no(Kept, "it is unconfirmed, but may be the last copy of a deleted claim; delete it yourself if you do not need it")
	}
	return nil
}
