package swap

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

const (
	claimProtection    = "kubernetes.io/pvc-protection"
	snapshotProtection = "snapshot.storage.kubernetes.io/pvc-as-source-protection"
)

// manifest is claim as its user made it, on its present volume: with none of what binding,
// provisioning and the set have added since.
func manifest(claim *corev1.PersistentVolumeClaim) string {
	plain := corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name, Labels: claim.Labels, Annotations: maps.Clone(claim.Annotations)},
		Spec:       claim.Spec,
	}
	maps.DeleteFunc(plain.Annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "pv.kubernetes.io/") || strings.HasPrefix(key, "volume.kubernetes.io/") || key == volume.AnnBetaStorageProvisioner || key == nudgeAnnotation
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

// claimOn is the claim to create in front of pv.
func claimOn(planned v1alpha1.SwapClaim, pv *corev1.PersistentVolume) (*corev1.PersistentVolumeClaim, error) {
	claim, err := original(planned)
	if err != nil || pv.UID == planned.OldVolume.UID {
		return claim, err
	}
	claim.Spec.VolumeName, claim.Spec.DataSource, claim.Spec.DataSourceRef = pv.Name, nil, nil
	if capacity := pv.Spec.Capacity.Storage(); capacity.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0 {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *capacity // a kept volume from before an expansion
	}
	return claim, nil
}

// scratchClaim has none of the real claim's labels or annotations, so no tool takes it for one of its own.
func scratchClaim(swap *v1alpha1.VolumeSwap, planned v1alpha1.SwapClaim, name, node string, atLeast *resource.Quantity) (*corev1.PersistentVolumeClaim, error) {
	model, err := original(planned)
	if err != nil {
		return nil, err
	}
	size := model.Spec.Resources.Requests.Storage()
	if atLeast != nil && atLeast.Cmp(*size) > 0 {
		size = atLeast
	}
	scratch := &corev1.PersistentVolumeClaim{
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
	}
	if planned.VolumeSnapshot != "" {
		scratch.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new("snapshot.storage.k8s.io"), Kind: "VolumeSnapshot", Name: planned.VolumeSnapshot}
	}
	return scratch, nil
}

// scratchName has never been used, and does not end in a number, as a member's claim does.
func scratchName(swap *v1alpha1.VolumeSwap, claim string) string {
	const room = 200
	if len(claim) > room {
		claim = fmt.Sprintf("%x", sha256.Sum256([]byte(claim)))
	}
	return fmt.Sprintf("%s-swap-%.8s-r%d", claim, swap.UID, swap.Status.Round)
}

func overQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

// rejected is true if admission turned an object down, and false if the caller may not create any.
func rejected(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || (apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "cannot create resource"))
}

// creationError turns what admission said of a scratch claim or a snapshot into a refusal.
func creationError(what string, err error) error {
	switch {
	case overQuota(err):
		return refuse(ReasonQuota, "there is no room for %s beside the present volumes; raise the quota: %v", what, err)
	case rejected(err):
		return refuse(ReasonClaim, "%s is not admitted: %v", what, err)
	}
	return err
}

// checkQuotas refuses a namespace that is over its quota already: a claim that is deleted there cannot be created again.
func (s *survey) checkQuotas(ctx context.Context) error {
	var quotas corev1.ResourceQuotaList
	err := s.c.List(ctx, &quotas, client.InNamespace(s.swap.Namespace))
	for _, quota := range quotas.Items {
		for name, hard := range quota.Status.Hard {
			counted := strings.HasSuffix(string(name), "persistentvolumeclaims") || strings.HasSuffix(string(name), "requests.storage")
			if used := quota.Status.Used[name]; counted && used.Cmp(hard) > 0 {
				return refuse(ReasonQuota, "quota %s allows %s of %s and %s is used, so a claim could not be created again; raise the quota", quota.Name, &hard, name, &used)
			}
		}
	}
	return err
}

// checkAdmission tries each claim that will be created, above all the one that takes the place of a deleted one.
func (s *survey) checkAdmission(ctx context.Context) error {
	for _, m := range s.seats {
		for _, one := range m.slots {
			again, err := original(one.planned)
			if err != nil {
				return err
			}
			// By then the present claim is gone, and with it its name and its share of the quota.
			if err := s.c.Create(ctx, again, client.DryRunAll); !apierrors.IsAlreadyExists(err) && !overQuota(err) && err != nil {
				return creationError("claim "+one.claim.Name+", once it is created again,", err)
			}
			if one.class == nil {
				continue
			}
			scratch, err := scratchClaim(s.swap, one.planned, scratchName(s.swap, one.claim.Name), m.node.Name, nil)
			if err == nil {
				err = creationError("a new volume for claim "+one.claim.Name, s.c.Create(ctx, scratch, client.DryRunAll))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
