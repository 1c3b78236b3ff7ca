package swap

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

const (
	claimProtection    = "kubernetes.io/pvc-protection"
	snapshotProtection = "snapshot.storage.kubernetes.io/pvc-as-source-protection"
)

// manifest is claim as its user made it, on its present volume: with none of what binding,
// provisioning and the set have added since. selected-node stays, since a driver that retires a node finds its claims by that.
func manifest(claim *corev1.PersistentVolumeClaim) string {
	plain := corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name, Labels: claim.Labels, Annotations: maps.Clone(claim.Annotations)},
		Spec:       claim.Spec,
	}
	maps.DeleteFunc(plain.Annotations, func(key, _ string) bool {
		added := strings.HasPrefix(key, "pv.kubernetes.io/") || strings.HasPrefix(key, "volume.kubernetes.io/") || key == volume.AnnBetaStorageProvisioner
		return (added && key != volume.AnnSelectedNode) || key == nudgeAnnotation
	})
	plain.OwnerReferences = slices.DeleteFunc(slices.Clone(claim.OwnerReferences), func(owner metav1.OwnerReference) bool {
		return owner.Kind == "StatefulSet" || owner.Kind == "Pod"
	})
	for i := range plain.OwnerReferences {
		plain.OwnerReferences[i].BlockOwnerDeletion = nil // setting it needs a right on the owner
	}
	if plain.Spec.StorageClassName == nil {
		plain.Spec.StorageClassName = new(volume.GetPersistentVolumeClaimClass(claim)) // or it would get the default class
	}
	text, _ := json.Marshal(plain) // every field can be encoded
	return string(text)
}

func original(planned v1alpha1.SwapClaim) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{}
	if err := json.Unmarshal([]byte(planned.Manifest), claim); err != nil {
		return nil, fmt.Errorf("read the stored manifest of claim %s: %w", planned.Name, err)
	}
	return claim, nil
}

// claimOn is the claim to create in front of pv, which node can reach. pv is nil if it has not been made yet.
func claimOn(planned v1alpha1.SwapClaim, pv *corev1.PersistentVolume, node string) (*corev1.PersistentVolumeClaim, error) {
	claim, err := original(planned)
	if err != nil || (pv != nil && pv.UID == planned.OldVolume.UID) {
		return claim, err
	}
	if planned.StorageClass != "" {
		claim.Spec.StorageClassName = new(planned.StorageClass)
		delete(claim.Annotations, corev1.BetaStorageClassAnnotation) // it would win over the field
	}
	claim.Spec.DataSource, claim.Spec.DataSourceRef = nil, nil
	if pv == nil {
		return claim, nil
	}
	claim.Spec.VolumeName = pv.Name
	delete(claim.Annotations, volume.AnnSelectedNode)
	if node != "" && pv.Spec.NodeAffinity != nil && pv.Annotations[volume.AnnDynamicallyProvisioned] != "" {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnSelectedNode, node)
	}
	if capacity := pv.Spec.Capacity.Storage(); capacity.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0 {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *capacity // a kept volume from before an expansion
	}
	return claim, nil
}

// scratchClaim has none of the real claim's labels or annotations, so no tool takes it for one of its own.
func scratchClaim(swap *v1alpha1.VolumeSwap, planned v1alpha1.SwapClaim, name, node string) (*corev1.PersistentVolumeClaim, error) {
	model, err := claimOn(planned, nil, "")
	if err != nil {
		return nil, err
	}
	size := model.Spec.Resources.Requests.Storage()
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: swap.Namespace, Name: name,
			Labels:      map[string]string{v1alpha1.SwapLabel: string(swap.UID)},
			Annotations: map[string]string{volume.AnnSelectedNode: node},
		},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: model.Spec.AccessModes, VolumeMode: model.Spec.VolumeMode,
			StorageClassName: model.Spec.StorageClassName, VolumeAttributesClassName: model.Spec.VolumeAttributesClassName,
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
		},
	}, nil
}

// fillFrom makes a scratch claim ask for a ready snapshot's data, and for room for that.
func fillFrom(scratch *corev1.PersistentVolumeClaim, snapshot *snapshotv1.VolumeSnapshot) {
	scratch.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Name: snapshot.Name}
	if size := snapshot.Status.RestoreSize; size != nil && size.Cmp(*scratch.Spec.Resources.Requests.Storage()) > 0 {
		scratch.Spec.Resources.Requests[corev1.ResourceStorage] = *size
	}
}

// scratchName has never been used, and does not end in a number, as a member's claim does.
func scratchName(swap *v1alpha1.VolumeSwap, claim string) string {
	const room = 200
	if len(claim) > room {
		claim = fmt.Sprintf("%x", sha256.Sum256([]byte(claim)))
	}
	return fmt.Sprintf("%s%sr%d", claim, scratchMark(swap), swap.Status.Round)
}

func scratchMark(swap *v1alpha1.VolumeSwap) string { return fmt.Sprintf("-swap-%.8s-", swap.UID) }
