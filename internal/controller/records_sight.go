package controller

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// sight is what the cluster shows of one PV. Each other part may be missing.
type sight struct {
	pv      *corev1.PersistentVolume
	claim   *corev1.PersistentVolumeClaim
	member  *v1alpha1.Member
	holder  string
	zoneKey string
}

// replaced tells whether pv has the name of an earlier PV, but another disk.
func replaced(record *v1alpha1.VolumeRecord, pv *corev1.PersistentVolume) bool {
	seen := record.Status.PV
	return seen != nil && seen.UID != pv.UID && volumes.Identity(pv) != volumes.Volume{Driver: record.Spec.Driver, ID: record.Status.VolumeID}
}

// apply brings record up to date. It leaves alone what a proxy has stored.
func (s sight) apply(record *v1alpha1.VolumeRecord) {
	if seen := record.Status.PV; seen != nil && seen.UID == s.pv.UID && browsing.IsLent(s.pv) {
		return // a browse changes nothing about a kept volume
	}
	if replaced(record, s.pv) {
		record.Annotations, record.Spec, record.Status = nil, v1alpha1.RecordSpec{Cluster: record.Spec.Cluster}, v1alpha1.RecordStatus{}
	}
	status := &record.Status
	if len(status.Topology) == 0 {
		status.Topology = volumes.Topology(s.pv)
		status.Zone = placement.ZoneOf(status.Topology, s.zoneKey)
	}
	s.applyIdentity(record)
	note, _ := retention.Read(s.pv) // one that cannot be read has its own Event
	s.applyClaim(record, note)

	capacity := s.pv.Spec.Capacity.Storage()
	if status.PV.Phase != "" && status.CapacityBytes > 0 && status.CapacityBytes != capacity.Value() {
		record.Note(time.Now(), "Resized", "to "+capacity.String())
	}
	if s.pv.Status.Phase == corev1.VolumeReleased && status.PV.Phase != string(corev1.VolumeReleased) && status.State != v1alpha1.Deleted {
		record.Note(time.Now(), "Released", whyReleased(note))
	}
	s.applyKeep(record, note)
	if s.holder != "" && s.holder != status.PV.Holder {
		status.PV.Holder = s.holder
		record.Note(time.Now(), "Held", fmt.Sprintf("by node %q", s.holder))
	}
	if deleted := s.pv.DeletionTimestamp; deleted != nil && (s.pv.Status.Phase == corev1.VolumeBound || deleted.Before(s.pv.Status.LastPhaseTransitionTime)) {
		// With the provisioner's finalizer, the order makes no difference.
		status.PV.DeletedFirst = status.PV.DeletedFirst || (!guarded(s.pv) && (s.pv.Status.Phase == corev1.VolumeBound || !status.PV.DeletesVolume))
	}
	status.CapacityBytes, status.PV.Phase = capacity.Value(), string(s.pv.Status.Phase)
	status.PV.DeletesVolume = deletesVolume(s.pv, status.PV.DeletedFirst)
}

func whyReleased(note *retention.Note) string {
	switch {
	case note != nil && note.Swap != nil:
		return "as a step of swap " + note.Swap.Name
	case note != nil && note.ReplacedBy != "":
		return "as a step of swap " + note.ReplacedBy
	}
	return "its claim was deleted"
}

func (s sight) applyIdentity(record *v1alpha1.VolumeRecord) {
	status, identity := &record.Status, volumes.Identity(s.pv)
	switch {
	case status.VolumeID == "":
		record.Spec.Driver, status.VolumeID = identity.Driver, identity.ID
		status.State, status.Deleted = v1alpha1.Created, nil
		if s.claim != nil && s.claim.Spec.DataSource != nil && s.claim.Spec.DataSource.Kind == "VolumeSnapshot" {
			status.Source = &v1alpha1.Source{VolumeSnapshot: s.claim.Spec.DataSource.Name}
		}
		record.Note(s.pv.CreationTimestamp.Time, "Found", fmt.Sprintf("volume %q, which no proxy saw being made", identity.ID))
	case status.PV == nil && status.State == v1alpha1.LeftBehind, status.PV != nil && status.PV.UID != s.pv.UID:
		status.State, status.Deleted = v1alpha1.Created, nil
		record.Note(time.Now(), "Found", "the volume has a PV again")
	}
	if status.PV == nil || status.PV.UID != s.pv.UID {
		status.PV = &v1alpha1.SeenPV{UID: s.pv.UID}
	}
}

func (s sight) applyKeep(record *v1alpha1.VolumeRecord, note *retention.Note) {
	switch status := &record.Status; {
	case status.State == v1alpha1.Deleted:
	case s.claim != nil && status.State != v1alpha1.Created:
		delete(record.Annotations, v1alpha1.AllowNamespaceAnnotation) // it has been used
		status.State, status.KeptUntil = v1alpha1.Created, nil
	case s.claim != nil:
	case note.Kept() && !note.Until.Equal(status.KeptUntil):
		status.State, status.KeptUntil = v1alpha1.Kept, note.Until
		record.Note(time.Now(), "Kept", "until "+note.Until.UTC().Format(time.RFC3339))
	case note != nil && note.LeftBehind && status.State != v1alpha1.LeftBehind:
		status.State, status.KeptUntil = v1alpha1.LeftBehind, nil
		record.Note(time.Now(), "LeftBehind", "it has no claim, and nothing will delete it")
	}
}

func (s sight) applyClaim(record *v1alpha1.VolumeRecord, note *retention.Note) {
	spec := &record.Spec
	if s.claim == nil {
		switch ref := s.pv.Spec.ClaimRef; {
		case spec.Claim != nil:
			return
		case note != nil && note.Claim.Name != "":
			spec.Claim = &note.Claim
		case ref != nil && s.pv.Status.Phase == corev1.VolumeReleased:
			spec.Claim = new(retention.ClaimOf(ref))
		default:
			return
		}
		record.NoteBound(s.pv.CreationTimestamp.Time, *spec.Claim) // the true time was not seen
		return
	}
	bound := v1alpha1.ClaimFor(s.claim)
	if spec.Claim != nil && (pvc.IsReader(bound.Name) || pvc.PopulatedBy(bound.Name) != "") {
		return // the volume is that of the claim which a swap is replacing, or which the populator has made it for
	}
	if note.Kept() && (note.Claim.Namespace != bound.Namespace || note.Claim.Name != bound.Name) {
		// The record stays with the claim that the volume is kept for, since the proxy finds it by that for reuse.
		if record.Status.State == v1alpha1.Kept {
			record.NoteBound(time.Now(), bound)
		}
		return
	}
	if spec.Claim == nil || spec.Claim.Namespace != bound.Namespace || spec.Claim.Name != bound.Name || spec.Member == nil {
		spec.Member = s.member
	}
	if spec.Claim == nil || *spec.Claim != bound {
		spec.Claim = &bound
		record.NoteBound(time.Now(), bound)
	}
}

// deletesVolume tells whether pv can go only after its volume. Without the provisioner's
// finalizer, a PV that is deleted before its claim leaves the disk behind.
func deletesVolume(pv *corev1.PersistentVolume, deletedFirst bool) bool {
	return pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete &&
		(guarded(pv) || (pv.Annotations[volume.AnnDynamicallyProvisioned] != "" && !deletedFirst))
}

func guarded(pv *corev1.PersistentVolume) bool {
	return slices.Contains(pv.Finalizers, volume.PVDeletionProtectionFinalizer) || slices.Contains(pv.Finalizers, volume.PVDeletionInTreeProtectionFinalizer)
}

// notePVGone settles a record that has no PV. last is the PV's final state, if that was seen.
func notePVGone(record *v1alpha1.VolumeRecord, last *corev1.PersistentVolume) {
	record.Status.KeptUntil = nil
	switch status := &record.Status; {
	case record.Spec.Driver == "" || status.State == v1alpha1.Deleted:
	case status.VolumeID == "":
		record.MarkDeleted(time.Now(), "the claim went before the driver confirmed a volume")
	case status.PV != nil && status.PV.DeletesVolume && (last == nil || last.Status.Phase == corev1.VolumeReleased):
		record.MarkDeleted(time.Now(), "its PV went, under the reclaim policy Delete")
	case status.State != v1alpha1.LeftBehind:
		status.State = v1alpha1.LeftBehind
		record.Note(time.Now(), "LeftBehind", "it has no PV, and may still exist at the backend")
	}
}
