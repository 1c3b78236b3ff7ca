package fakenode

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Driver is how a world's driver behaves. The zero value does all that it is asked.
type Driver struct {
	// Immediate is the class's binding mode, in place of WaitForFirstConsumer. Unless a node is
	// selected, ordinals 0, 1 and 2 then get zones a, b and c.
	Immediate bool
	// Retain is the class's reclaim policy, in place of Delete.
	Retain bool
	// InTree gives the class the name of the in-tree EBS plugin, and makes its PVs in-tree ones. The driver
	// has the name that Kubernetes hands those to, so a cluster can have only one such world at a time.
	InTree bool
	// RefusesOtherZone makes no volume from a snapshot that was taken in another zone.
	RefusesOtherZone bool
	// StaysInZone makes such a volume, but in the snapshot's zone.
	StaysInZone bool
	// NoSnapshots has a VolumeSnapshotClass, but answers Unimplemented.
	NoSnapshots bool
	// GrowsOffline expands a volume at once, and its file system only when it is next mounted.
	GrowsOffline bool
	// IgnoresPopulators makes an empty volume for a claim that asks for a populator, as a provisioner that is not CSI may.
	IgnoresPopulators bool
	// FullZone is a zone in which it answers ResourceExhausted.
	FullZone string

	// Folder is the class's parameter subDir, and makes the PVs like csi-driver-nfs's, though they still have a zone.
	// ${pvc.metadata.name}, ${pvc.metadata.namespace} and ${pv.metadata.name} are substituted. Volumes with the same
	// folder share their data: a restore overwrites it, and deleting one of them destroys them all.
	Folder string
	// NoMetadata is a provisioner without --extra-create-metadata, so nothing in Folder is substituted.
	NoMetadata bool

	// SnapshotsDieWithVolume deletes a volume's snapshots along with it. Their VolumeSnapshots still show as ready.
	SnapshotsDieWithVolume bool
	// MaxSnapshots is how many snapshots one volume can have. The next is answered with ResourceExhausted.
	MaxSnapshots int
	// SnapshotInterval is the least time between two snapshots of one volume. The answer is ResourceExhausted too.
	SnapshotInterval time.Duration
	// PassingErrors is how many tries of each snapshot and each restore are answered with PermissionDenied.
	// Tries are 400 ms apart.
	PassingErrors int

	// Attaches gives a volume a VolumeAttachment while it is on a node. See [Detaching].
	Attaches bool
	// Holds gives a volume a Mount hold while it is on a node, as a proxy would. See [Unstaging].
	// The test must install the CRDs.
	Holds bool

	// Profile is the CSIDriver's profile annotation. If it is empty, the annotation says only never-stages=true.
	Profile string
	// Stages leaves the CSIDriver with no annotation, unless Profile is set.
	Stages bool
}

// The share in which a driver with a Folder makes its volumes. Nothing connects to it.
const (
	fileServer = "nfs.example"
	share      = "export"
)

func (d Driver) csiDriver(name string) *storagev1.CSIDriver {
	object := &storagev1.CSIDriver{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       storagev1.CSIDriverSpec{AttachRequired: &d.Attaches},
	}
	switch {
	case d.Profile != "":
		object.Annotations = map[string]string{v1alpha1.ProfileAnnotation: d.Profile}
	case !d.Stages:
		object.Annotations = map[string]string{v1alpha1.ProfileAnnotation: "never-stages=true"}
	}
	return object
}

func (d Driver) class(name, provisioner string) *storagev1.StorageClass {
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: provisioner, AllowVolumeExpansion: new(true),
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		ReclaimPolicy:     new(corev1.PersistentVolumeReclaimDelete),
	}
	if d.InTree {
		class.Provisioner = inTreePlugin
	}
	if d.Immediate {
		class.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
	}
	if d.Retain {
		class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain)
	}
	if d.Folder != "" {
		class.Parameters = map[string]string{"server": fileServer, "share": "/" + share, "subDir": d.Folder}
	}
	return class
}

// placeInFolder gives pv the handle and attributes of a volume in class's folder, and returns that folder.
// It returns "" for a class that names none.
func (d Driver) placeInFolder(pv *corev1.PersistentVolume, class *storagev1.StorageClass) string {
	folder, claim := class.Parameters["subDir"], pv.Spec.ClaimRef
	if folder == "" {
		return ""
	}
	attributes := map[string]string{"server": fileServer, "share": "/" + share}
	if !d.NoMetadata {
		folder = strings.NewReplacer(
			"${pvc.metadata.name}", claim.Name, "${pvc.metadata.namespace}", claim.Namespace, "${pv.metadata.name}", pv.Name,
		).Replace(folder)
		// The driver echoes its parameters, so two PVs of one folder differ in these.
		attributes["csi.storage.k8s.io/pvc/name"] = claim.Name
		attributes["csi.storage.k8s.io/pvc/namespace"] = claim.Namespace
		attributes["csi.storage.k8s.io/pv/name"] = pv.Name
	}
	attributes["subdir"] = folder
	pv.Spec.CSI.VolumeAttributes = attributes
	pv.Spec.CSI.VolumeHandle = strings.Join([]string{fileServer, share, folder, pv.Name, ""}, "#")
	return folder
}
