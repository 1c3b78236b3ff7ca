package gate

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// VolumeDeletion is a request to hand a volume to its provisioner to delete.
type VolumeDeletion interface {
	Request
	// Volume is the PV, and the claim that it must point at: the provisioner's Secrets may be named after that claim.
	Volume() (*corev1.PersistentVolume, v1alpha1.Claim)
}

// Unclaimed is what is known of a volume that has lost its claim.
type Unclaimed struct {
	PV *corev1.PersistentVolume
	// Note is nil if the PV has none.
	Note *retention.Note
	// Claim is the one that the PV points at by UID, should that exist after all.
	Claim *corev1.PersistentVolumeClaim
	// Waiter says which swap, claim or member wants the volume. It is empty if none does.
	Waiter  string
	Profile profile.Profile
	// Class is nil if it has gone.
	Class *storagev1.StorageClass
	// All has every PV of the cluster.
	All []*corev1.PersistentVolume
	// Snapshots describes each snapshot of the volume that somebody means to keep.
	Snapshots []string
}

// Volume implements [VolumeDeletion].
func (u Unclaimed) Volume() (*corev1.PersistentVolume, v1alpha1.Claim) {
	last := retention.LastClaim(u.PV, u.Note)
	last.UID = u.PV.UID // no claim can have this UID
	return u.PV, last
}

// Expiry asks to delete a kept volume because its time is up.
type Expiry struct {
	Unclaimed
	Now time.Time
	// Unready names the member that has not been Ready since a swap took this volume from it.
	Unready string
}

func (e Expiry) refusal() *Refusal {
	switch {
	case !e.Note.Kept() || e.Note.Policy != corev1.PersistentVolumeReclaimDelete:
		return no(NotOurs, "it is not kept, or its own reclaim policy is not Delete")
	case e.Now.Before(e.Note.Until.Time):
		return no(Kept, "its time is not up")
	case e.Unready != "" && !retention.Pinned(e.PV):
		return no(MemberNotReady, "member %s has not been Ready since the swap, so this may be its last good volume; "+
			"if it is not needed, run: kubectl ordinal purge pv/%s", e.Unready, e.PV.Name)
	}
	return cmp.Or(e.wanted(), e.takesOtherData())
}

// provisionedBy is spelt out, because the package with this constant would link an API client.
const provisionedBy = "pv.kubernetes.io/provisioned-by"

// Purge asks to delete a volume now, because an admin has said so.
type Purge struct{ Unclaimed }

func (p Purge) refusal() *Refusal {
	ref := p.PV.Spec.ClaimRef
	switch {
	case p.Claim != nil || (p.Note != nil && p.Note.Swap != nil):
	case p.PV.Status.Phase != corev1.VolumeReleased || ref == nil || ref.UID == "":
		return no(InUse, "its PV is not Released, so a claim may be about to bind it")
	case p.PV.Annotations[provisionedBy] == "":
		return no(NotOurs, "its PV was made by hand, so no provisioner would delete the volume; delete that at the backend, and then the PV")
	}
	return cmp.Or(p.wanted(), p.takesOtherData())
}

func (u Unclaimed) wanted() *Refusal {
	switch {
	case retention.Pinned(u.PV):
		return pinned(u.PV)
	case u.Note != nil && u.Note.Swap != nil:
		return swapping(u.Note)
	case u.Claim != nil:
		return no(InUse, "it belongs to claim %s/%s", u.Claim.Namespace, u.Claim.Name)
	case u.Waiter != "":
		return no(InUse, "%s", u.Waiter)
	}
	return nil
}

func (u Unclaimed) takesOtherData() *Refusal {
	if refusal := cmp.Or(sharedWith(u.PV, u.All, u.Profile), u.sharedWithLaterClaim(), takesTopFolder(u.PV, u.All, u.Profile, u.Class)); refusal != nil {
		return refusal
	}
	if len(u.Snapshots) > 0 && !u.Profile.SnapshotsOutliveVolume {
		return no(HasSnapshots, "the driver may delete %s together with the volume; delete the volume's snapshots, or if they outlive it, %s",
			u.Snapshots[0], profile.Advice(volumes.HeldUnder(u.PV).Driver, profile.SnapshotsOutliveVolume))
	}
	return nil
}

// claimNameTemplate matches ${pvc.metadata.name}, ${pvc.name} and ${.PVC.name}.
var claimNameTemplate = regexp.MustCompile(`(?i)pvc(\.metadata)?\.name\b`)

// sharedWithLaterClaim refuses a folder that a claim may be getting at this moment, before it has a PV.
func (u Unclaimed) sharedWithLaterClaim() *Refusal {
	if u.Profile.SeparateVolumes {
		return nil
	}
	if u.Class == nil {
		if name := retention.LastClaim(u.PV, u.Note).Name; name != "" && strings.Contains(volumes.Identity(u.PV).ID, name) {
			return no(SharedStorage, "its ID has the claim's name in it, so a later claim of that name may share its folder")
		}
		return nil
	}
	return classSharesFolders(u.Class)
}

// classSharesFolders refuses a class that gives a claim the folder of an earlier claim.
func classSharesFolders(class *storagev1.StorageClass) *Refusal {
	if key := volumes.FixedFolder(class); key != "" {
		return no(SharedStorage, "the parameter %s of StorageClass %q gives other claims the same folder", key, class.Name)
	}
	if volumes.FolderIsNeverRepeated(class) {
		return nil
	}
	for key, value := range class.Parameters {
		// Keys with this prefix name Secrets, not folders.
		if !strings.HasPrefix(key, "csi.storage.k8s.io/") && claimNameTemplate.MatchString(value) {
			return no(SharedStorage, "the parameters of StorageClass %q use the claim's name, so a later claim of that name shares its folder", class.Name)
		}
	}
	return nil
}

// Reuse asks to bind a kept volume to a recreated claim. A provisioner may be making a volume for that claim
// at the same moment, and Kubernetes then deletes the spare volume with its folder.
type Reuse struct {
	// Class is the claim's, or nil.
	Class   *storagev1.StorageClass
	Profile profile.Profile
	// NoSpare is true if the claim names its volume, or a proxy or the populator has refused to make one for this very claim.
	NoSpare bool
}

func (r Reuse) refusal() *Refusal {
	if r.NoSpare || r.Class == nil || retains(r.Class) || r.Profile.SeparateVolumes || len(volumes.FolderParameters(r.Class)) == 0 {
		return nil
	}
	return classSharesFolders(r.Class)
}

// sharedWith refuses a volume that cannot be deleted or overwritten without harm to another PV's.
func sharedWith(pv *corev1.PersistentVolume, all []*corev1.PersistentVolume, driver profile.Profile) *Refusal {
	if len(all) == 0 {
		return no(SharedStorage, "it was not compared with the other PVs")
	}
	for _, other := range all {
		switch {
		case other.UID == pv.UID:
		case retention.SameVolume(pv, other):
			return no(SharedStorage, "PV %q has the same volume", other.Name)
		case !driver.SeparateVolumes && volumes.Within(other, pv):
			return no(SharedStorage, "PV %q lies within its folder", other.Name)
		}
	}
	return nil
}

// takesTopFolder refuses a deletion with which a driver may take other volumes' folders too. Where the
// class has the policy Delete, every deleted claim does the same, so the driver is known to be sound.
func takesTopFolder(pv *corev1.PersistentVolume, all []*corev1.PersistentVolume, driver profile.Profile, class *storagev1.StorageClass) *Refusal {
	top := volumes.TopFolder(pv)
	if top == nil || !driver.DeletesTopFolder || (class != nil && !retains(class)) || sharedWith(top, all, profile.Profile{}) == nil {
		return nil
	}
	return no(SharedStorage, "some versions of its driver would also delete the other volumes under its top folder; "+
		"if yours does not, add %s=false to the annotation %s on its CSIDriver", profile.DeletesTopFolder, v1alpha1.ProfileAnnotation)
}

func retains(class *storagev1.StorageClass) bool {
	return class.ReclaimPolicy != nil && *class.ReclaimPolicy == corev1.PersistentVolumeReclaimRetain
}
