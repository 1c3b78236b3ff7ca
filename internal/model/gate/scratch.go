package gate

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Provision asks to make a scratch volume of a class, beside a member's present volume.
type Provision struct {
	Class   *storagev1.StorageClass
	Profile profile.Profile
}

func (p Provision) refusal() *Refusal {
	key := volumes.FixedFolder(p.Class)
	// A key such as path may name the parent of each volume's own folder, but subDir, shareName and containerName never do.
	certain := volumes.NamesWholeVolume(key)
	if key == "" || (p.Profile.SeparateVolumes && !certain) {
		return nil
	}
	way := "give restore or move another --class; or copy the data to a PV with another folder, and restore with --from-volume"
	if !certain {
		way += "; or, " + profile.SeparateAdvice(p.Class.Provisioner)
	}
	return no(SharedStorage, "the parameter %s of StorageClass %q names a folder that does not depend on the claim's or the PV's name, "+
		"so a new volume would share its files with the present one; %s", key, p.Class.Name, way)
}

// Scratch asks to treat a volume that a swap has just made as separate storage. A restore into its class may then go ahead.
type Scratch struct {
	PV      *corev1.PersistentVolume
	Profile profile.Profile
	// All has every PV of the cluster.
	All []*corev1.PersistentVolume
	// OldGone is true if one of the swap's old PVs has been deleted, so that All does not show where its data is.
	OldGone bool
}

func (s Scratch) refusal() *Refusal {
	if s.OldGone && !s.Profile.SeparateVolumes && volumes.HasFolder(s.PV) {
		return no(SharedStorage, "the PV that it was to replace has gone, so their folders cannot be compared")
	}
	return sharedWith(s.PV, s.All, s.Profile)
}

// Discard asks to delete a scratch volume, whatever its class's reclaim policy. No pod but the swap's own has had the volume.
type Discard struct {
	Scratch
	// Claim is the scratch claim, which has gone.
	Claim v1alpha1.Claim
	// Class is nil if it has gone.
	Class *storagev1.StorageClass
	// HadFiles is true if a mover has found files on the volume before anything was written to it.
	HadFiles bool
}

// Volume implements [VolumeDeletion].
func (d Discard) Volume() (*corev1.PersistentVolume, v1alpha1.Claim) { return d.PV, d.Claim }

func (d Discard) refusal() *Refusal {
	if retention.Pinned(d.PV) {
		return pinned(d.PV)
	}
	if d.HadFiles {
		return no(SharedStorage, "it had files when it was made, so it may be somebody else's folder")
	}
	return cmp.Or(d.Scratch.refusal(), takesTopFolder(d.PV, d.All, d.Profile, d.Class))
}

// Abandoned is [Discard] for a volume that is known as scratch only by its claim's name, which any tenant can choose.
// So nothing says that its class was checked, and a shared folder may have files that no PV shows.
type Abandoned struct{ Discard }

func (a Abandoned) refusal() *Refusal {
	unproven := !a.Profile.SeparateVolumes && volumes.HasFolder(a.PV)
	switch refusal := a.Discard.refusal(); {
	case refusal != nil:
		return refusal
	case unproven && a.Class == nil:
		return no(SharedStorage, "its StorageClass has gone, so its folder is not known to be its own")
	case unproven && strings.Contains(volumes.Identity(a.PV).ID, "${"):
		return no(SharedStorage, "the driver did not fill in its folder's name, so all volumes of its class share that folder")
	case a.Class == nil:
		return nil
	}
	return Provision{Class: a.Class, Profile: a.Profile}.refusal()
}
