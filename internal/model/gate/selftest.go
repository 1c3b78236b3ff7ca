package gate

import (
	"maps"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Finding is what a selftest found in its first two volumes. It is empty until the run has looked.
type Finding string

// The findings.
const (
	// FoundEmpty means that both volumes were empty, and that nothing shows them to share storage.
	FoundEmpty Finding = "Empty"
	// FoundShared means that a pod saw both volumes as one folder.
	FoundShared Finding = "Shared"
	// FoundDoubtful means that a volume had files, or that its PV names the folder of another.
	FoundDoubtful Finding = "Doubtful"
)

// Selftest is one run of selftest, as its copy of the StorageClass shows it.
type Selftest struct{ Copy *storagev1.StorageClass }

// Owns tells whether namespace is the run's.
func (s Selftest) Owns(namespace string) bool {
	return namespace != "" && s.Copy.Name == namespace && s.Copy.Labels[v1alpha1.SelftestLabel] == namespace
}

func (s Selftest) found() Finding {
	return Finding(s.Copy.Annotations[v1alpha1.SelftestFoundAnnotation])
}

func (s Selftest) checkUnclaimed(pv *corev1.PersistentVolume) *Refusal {
	note, err := retention.Read(pv)
	ref := pv.Spec.ClaimRef
	switch {
	case err != nil:
		return no(NotOurs, "%v", err)
	case pv.Spec.StorageClassName != s.Copy.Name || pv.Annotations[provisionedBy] == "" || !s.Owns(retention.LastClaim(pv, note).Namespace):
		return no(NotOurs, "it was not made for this selftest")
	case ref == nil || (ref.UID != pv.UID && !s.Owns(ref.Namespace)):
		return no(NotOurs, "somebody has given it to another claim")
	case retention.Pinned(pv):
		return pinned(pv)
	case pv.Status.Phase == corev1.VolumeBound:
		return no(InUse, "it is still bound")
	}
	return nil
}

// SelftestVolume asks to delete a volume that a selftest has made, whatever the reclaim policy of the class that it tries.
type SelftestVolume struct {
	Run     Selftest
	PV      *corev1.PersistentVolume
	Profile profile.Profile
	// Tried is the class that the run tries. It is nil if that has gone.
	Tried *storagev1.StorageClass
	// All has every PV of the cluster.
	All []*corev1.PersistentVolume
}

// Volume implements [VolumeDeletion].
func (v SelftestVolume) Volume() (*corev1.PersistentVolume, v1alpha1.Claim) {
	note, _ := retention.Read(v.PV) // the gate has refused a note that cannot be read
	return Unclaimed{PV: v.PV, Note: note}.Volume()
}

func (v SelftestVolume) refusal() *Refusal {
	if refusal := v.Run.checkUnclaimed(v.PV); refusal != nil {
		return refusal
	}
	switch found := v.Run.found(); {
	case found == "" && !v.ownWithoutALook():
		return no(SharedStorage, "the selftest ended before it could look inside, so the volume may be somebody else's folder")
	case found != "" && found != FoundEmpty:
		return no(SharedStorage, "it may be somebody else's folder")
	}
	// The run's other volumes go too, so no harm can come to them. But two new PVs with one volume show that the class names
	// a disk, which may have been there before the run.
	others := slices.DeleteFunc(slices.Clone(v.All), func(other *corev1.PersistentVolume) bool {
		unseenTwin := v.Run.found() != FoundEmpty && retention.SameVolume(v.PV, other)
		return other.UID != v.PV.UID && !unseenTwin && v.Run.checkUnclaimed(other) == nil
	})
	return Discard{Scratch: Scratch{PV: v.PV, Profile: v.Profile, All: others}, Class: v.Tried}.refusal()
}

// ownWithoutALook is true of a folder with a name that only this run can have given it. It is true of any other volume
// if the profile vouches for the driver, or if every deleted claim of the class has its volume deleted too.
func (v SelftestVolume) ownWithoutALook() bool {
	for key := range v.Run.Copy.Parameters {
		if strings.EqualFold(key, "diskName") { // Azure Disk hands out the disk of that name, if there is one
			return false
		}
	}
	if !volumes.HasFolder(v.PV) && len(volumes.FolderParameters(v.Run.Copy)) == 0 {
		return v.Profile.SeparateVolumes || (v.Tried != nil && !retains(v.Tried))
	}
	// A CSI volume's ID does not count: it can have the PV's name in it and still be a shared folder.
	place := []string{volumes.Identity(v.PV).ID}
	if csi := v.PV.Spec.CSI; csi != nil {
		place = slices.Collect(maps.Values(volumes.PlaceAttributes(csi.VolumeAttributes)))
	}
	return slices.ContainsFunc(place, func(part string) bool {
		return strings.Contains(part, v.PV.Name) || strings.Contains(part, v.Run.Copy.Name)
	})
}

// SelftestPV asks to delete only the object of a selftest's PV, because its volume is a folder that the whole class shares.
type SelftestPV struct {
	Run Selftest
	PV  *corev1.PersistentVolume
}

func (p SelftestPV) refusal() *Refusal {
	switch policy := p.PV.Spec.PersistentVolumeReclaimPolicy; {
	case policy != corev1.PersistentVolumeReclaimRetain:
		return no(Unprotected, "PV %q has the reclaim policy %s", p.PV.Name, policy)
	case p.Run.found() != FoundShared:
		return no(Kept, "it may be the only trace of a disk")
	}
	return p.Run.checkUnclaimed(p.PV)
}

// SelftestSnapshot asks to delete a snapshot in a selftest's namespace.
type SelftestSnapshot struct {
	Run      Selftest
	Snapshot *snapshotv1.VolumeSnapshot
}

// Target implements [SnapshotDeletion].
func (s SelftestSnapshot) Target() *snapshotv1.VolumeSnapshot { return s.Snapshot }

func (s SelftestSnapshot) refusal() *Refusal {
	if !s.Run.Owns(s.Snapshot.Namespace) || s.Snapshot.Spec.Source.PersistentVolumeClaimName == nil {
		return no(NotOurs, "VolumeSnapshot %s was not taken by this selftest", s.Snapshot.Name)
	}
	return nil
}

// SelftestContent asks to delete the data of a selftest's snapshot, whatever the deletion policy of its class.
type SelftestContent struct {
	Run     Selftest
	Content *snapshotv1.VolumeSnapshotContent
}

func (c SelftestContent) refusal() *Refusal {
	if !c.Run.Owns(c.Content.Spec.VolumeSnapshotRef.Namespace) || c.Content.Spec.Source.VolumeHandle == nil {
		return no(NotOurs, "VolumeSnapshotContent %s was not taken by this selftest", c.Content.Name)
	}
	return nil
}

// SelftestNamespace asks to delete a selftest's namespace, with whatever is in it.
type SelftestNamespace struct {
	Run       Selftest
	Namespace *corev1.Namespace
	// Empty is true if the namespace has no claim and no snapshot.
	Empty bool
}

func (n SelftestNamespace) refusal() *Refusal {
	switch name := n.Namespace.Name; {
	case !n.Run.Owns(name) || n.Namespace.Labels[v1alpha1.SelftestLabel] != name:
		return no(NotOurs, "namespace %s was not made by this selftest", name)
	case !n.Empty:
		return no(InUse, "namespace %s still has a PVC or a VolumeSnapshot", name)
	}
	return nil
}
