package volumes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Source is the reverse of [Identity]. It is false for a kind of volume that its ID does not describe whole.
func (v Volume) Source() (source corev1.PersistentVolumeSource, known bool) {
	switch plugin, inTree := strings.CutPrefix(v.Driver, "kubernetes.io/"); {
	case v.ID == "":
		return source, false
	case !inTree:
		source.CSI = &corev1.CSIPersistentVolumeSource{Driver: v.Driver, VolumeHandle: v.ID}
	case plugin == "aws-ebs":
		source.AWSElasticBlockStore = &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: v.ID}
	case plugin == "gce-pd":
		source.GCEPersistentDisk = &corev1.GCEPersistentDiskVolumeSource{PDName: v.ID}
	case plugin == "nfs":
		server, path, _ := strings.Cut(v.ID, ":/")
		source.NFS = &corev1.NFSVolumeSource{Server: server, Path: "/" + path}
	case plugin == "host-path":
		// With any other type, a node that lacks the folder would make an empty one.
		source.HostPath = &corev1.HostPathVolumeSource{Path: v.ID, Type: new(corev1.HostPathDirectory)}
	case plugin == "local-volume":
		source.Local = &corev1.LocalVolumeSource{Path: v.ID}
	default:
		return source, false
	}
	return source, true
}

// Affinity is the reverse of [Topology]. It is nil for no topology.
func Affinity(topology []v1alpha1.Segments) *corev1.VolumeNodeAffinity {
	if len(topology) == 0 {
		return nil
	}
	required := &corev1.NodeSelector{}
	for _, entry := range topology {
		var term corev1.NodeSelectorTerm
		for _, key := range slices.Sorted(maps.Keys(entry)) {
			in := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{entry[key]}}
			term.MatchExpressions = append(term.MatchExpressions, in)
		}
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, term)
	}
	return &corev1.VolumeNodeAffinity{Required: required}
}

// Rebuild makes the PV of a Lost claim again, from its record. The PV is at Retain, and no other claim can bind it.
// class may be nil. others are the cluster's PVs. The error names what a whole PV needs and the record lacks.
func Rebuild(claim *corev1.PersistentVolumeClaim, record *v1alpha1.VolumeRecord, class *storagev1.StorageClass,
	others []*corev1.PersistentVolume,
) (*corev1.PersistentVolume, error) {
	source, known := Volume{Driver: record.Spec.Driver, ID: record.Status.VolumeID}.Source()
	if !known {
		return nil, fmt.Errorf("the settings of a %s volume are not recorded", record.Spec.Driver)
	}
	size := cmp.Or(record.Status.CapacityBytes, claim.Spec.Resources.Requests.Storage().Value())
	pv := &corev1.PersistentVolume{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"}, ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: source, NodeAffinity: Affinity(record.Status.Topology), ClaimRef: v1alpha1.ClaimFor(claim).Reference(),
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(size, resource.BinarySI)},
			AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode, StorageClassName: ptr.Deref(ClassName(claim), ""),
			VolumeAttributesClassName: claim.Spec.VolumeAttributesClassName, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
		},
	}
	class = cmp.Or(class, &storagev1.StorageClass{})
	pv.Spec.MountOptions = class.MountOptions
	if source.CSI == nil {
		return pv, nil
	}
	if class.Provisioner != source.CSI.Driver {
		return nil, errors.New("its volumeAttributes and Secrets are not recorded, and no StorageClass of its driver shows them")
	}
	pv.Annotations = map[string]string{"pv.kubernetes.io/provisioned-by": class.Provisioner}
	return pv, completeCSI(pv, class, others)
}

// completeCSI fills in what all volumes of a class have alike, and fails if they also have something that may differ.
func completeCSI(pv *corev1.PersistentVolume, class *storagev1.StorageClass, others []*corev1.PersistentVolume) error {
	const reserved = "csi.storage.k8s.io/"
	own := pv.Spec.CSI
	own.FSType = class.Parameters[reserved+"fstype"]
	// Another PV of the class shows what the driver puts into volumeAttributes. Without one, any parameter may go there.
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(class.Parameters)), func(key string) bool { return strings.HasPrefix(key, reserved) })
	for _, other := range others {
		if csi := other.Spec.CSI; csi != nil && csi.Driver == own.Driver && other.Spec.StorageClassName == pv.Spec.StorageClassName {
			own.FSType, unknown = cmp.Or(own.FSType, csi.FSType), slices.Sorted(maps.Keys(csi.VolumeAttributes))
			if unknown = slices.DeleteFunc(unknown, func(key string) bool { return key == "storage.kubernetes.io/csiProvisionerIdentity" }); len(unknown) > 0 {
				break
			}
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("its volumeAttributes are not recorded, and it may need these: %s", strings.Join(unknown, ", "))
	}
	for use, ref := range map[string]**corev1.SecretReference{
		"controller-publish": &own.ControllerPublishSecretRef, "controller-expand": &own.ControllerExpandSecretRef,
		"node-stage": &own.NodeStageSecretRef, "node-publish": &own.NodePublishSecretRef, "node-expand": &own.NodeExpandSecretRef,
	} {
		parameter := func(part string) string {
			return cmp.Or(class.Parameters[reserved+use+"-secret-"+part], class.Parameters[reserved+"secret-"+part])
		}
		if name, namespace := parameter("name"), parameter("namespace"); strings.Contains(name+namespace, "${") {
			return errors.New("its StorageClass gives each volume a Secret of its own, which is not recorded")
		} else if name != "" {
			*ref = &corev1.SecretReference{Namespace: namespace, Name: name}
		}
	}
	return nil
}
