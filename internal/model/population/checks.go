// Package population has the populator's own rules: which claims it can serve, where it asks for their volumes, and
// which claims were bound without it. What a volume starts from, and in which zone, is package creation's. It does no I/O.
package population

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// withoutPopulator ends the refusal of a class that the populator cannot serve.
const withoutPopulator = "use another StorageClass, or create the claim without its dataSourceRef (" + member.TemplateAdvice + ")"

// Waits tells whether claim, which may be nil, is waiting for the populator to give it a volume.
func Waits(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && v1alpha1.UsesPopulator(&claim.Spec) && claim.Spec.VolumeName == "" && claim.DeletionTimestamp == nil
}

// CheckClaim refuses a claim that asks for something which a new volume would not give it.
func CheckClaim(claim *corev1.PersistentVolumeClaim) error {
	switch ref := claim.Spec.DataSourceRef; {
	case ref.Name != v1alpha1.MemberVolumeName || ref.Namespace != nil:
		return fmt.Errorf("its dataSourceRef names the %s %q, and the only one is %q, with no namespace; "+
			"correct that and delete the claim (%s). To start from a snapshot, set %s on the StatefulSet",
			ref.Kind, ref.Name, v1alpha1.MemberVolumeName, member.TemplateAdvice, v1alpha1.InitialSnapshotAnnotation)
	case claim.Spec.Selector != nil:
		return errors.New("it has a selector, which only an existing PV can meet; create that PV, or create the claim without the selector")
	}
	return nil
}

// Storage is what is known of a claim's class and its driver.
type Storage struct {
	Class   *storagev1.StorageClass
	Profile profile.Profile
	// Declared is true if the driver has a CSIDriver object.
	Declared bool
	Nodes    []*corev1.Node
	CSINodes []*storagev1.CSINode
	// PVs has every PV of the cluster.
	PVs []*corev1.PersistentVolume
}

// Driver is the CSI driver that makes the class's volumes, if any does.
func (s Storage) Driver() string { return volumes.ServingDriver(s.Class.Provisioner) }

// Check tells why a scratch claim cannot get a volume that is as good as one made for claim itself.
func (s Storage) Check(claim *corev1.PersistentVolumeClaim) error {
	switch registered := len(s.registrations()) > 0; {
	case !registered && s.Declared:
		return fmt.Errorf("no node runs the CSI driver %q yet; add a node, or see why the driver's node pods do not start", s.Driver())
	case !registered:
		return fmt.Errorf("StorageClass %q has the provisioner %q, which is no CSI driver of this cluster; install that driver, or %s",
			s.Class.Name, s.Class.Provisioner, withoutPopulator)
	}
	if key := secretrefs.NamedAfterClaim(s.Class); key != "" {
		return fmt.Errorf("the parameter %s of StorageClass %q names a Secret after the claim, and the volume would get a scratch claim's; %s",
			key, s.Class.Name, withoutPopulator)
	}
	if err := secretrefs.Check(s.Class, claim); err != nil {
		return err
	}
	return s.checkFolders()
}

// checkFolders comes before the volume is made, since a driver restores a snapshot over whatever is in the folder.
func (s Storage) checkFolders() error {
	keys := volumes.FolderParameters(s.Class)
	switch {
	case len(keys) == 0:
		return nil
	case gate.Decide(gate.Provision{Class: s.Class, Profile: s.Profile}) != nil:
		return fmt.Errorf("the parameter %s of StorageClass %q gives every claim the same folder; %s", keys[0], s.Class.Name, withoutPopulator)
	case volumes.FixedFolder(s.Class) == "" && !volumes.FolderIsNeverRepeated(s.Class):
		// A recreated claim would have found its files again. Through a scratch claim it would start empty.
		return fmt.Errorf("the parameter %s of StorageClass %q names a folder after the claim, and the volume would get a scratch claim's; %s",
			keys[0], s.Class.Name, withoutPopulator)
	}
	for _, pv := range s.PVs {
		if pv.Spec.CSI == nil || pv.Spec.CSI.Driver != s.Driver() {
			continue
		}
		place := slices.Collect(maps.Values(volumes.PlaceAttributes(pv.Spec.CSI.VolumeAttributes)))
		if pv.Spec.StorageClassName == s.Class.Name && strings.Contains(strings.Join(place, "/"), "${") {
			return fmt.Errorf("the driver did not fill in the folder's name for PV %q, so the volumes of StorageClass %q share one folder; "+
				"run its provisioner with --extra-create-metadata, and use a new StorageClass", pv.Name, s.Class.Name)
		}
	}
	return nil
}

// CheckRestores refuses a class through which the provisioner restores no snapshot.
func (s Storage) CheckRestores() error {
	if s.Class.Provisioner == s.Driver() {
		return nil
	}
	return fmt.Errorf("StorageClass %q names an in-tree provisioner, through which Kubernetes restores no snapshot; "+
		"give the template a class whose provisioner is %s, and delete the claim (%s)", s.Class.Name, s.Driver(), member.TemplateAdvice)
}

// registrations has the driver's entry on each node that runs it, by the node's name.
func (s Storage) registrations() map[string]storagev1.CSINodeDriver {
	return placement.Registrations(s.CSINodes, s.Driver())
}
