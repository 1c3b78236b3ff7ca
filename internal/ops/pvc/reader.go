package pvc

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

const readerSuffix = "-old"

// ReaderName is that of the claim through which a swap reads the old volume of a claim that it has deleted.
func ReaderName(swap *v1alpha1.VolumeSwap, claim string) string {
	return ScratchName(swap, claim) + readerSuffix
}

// IsReader tells whether name comes from [ReaderName].
func IsReader(name string) bool {
	return scratchMark.MatchString(name) && strings.HasSuffix(name, readerSuffix)
}

// Readable names the claim through which the old volume is snapshotted or mounted.
func Readable(planned v1alpha1.SwapClaim) string {
	if planned.Reader != nil {
		return planned.Reader.Name
	}
	return planned.Name
}

// Reader is a second claim for the volume of original. It asks for next to no storage, which spares the quota.
func Reader(swap *v1alpha1.VolumeSwap, name string, original *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: swap.Namespace, Name: name, Labels: map[string]string{v1alpha1.SwapLabel: string(swap.UID)},
		},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: original.Spec.AccessModes, VolumeMode: original.Spec.VolumeMode, VolumeName: original.Spec.VolumeName,
			StorageClassName: original.Spec.StorageClassName, VolumeAttributesClassName: original.Spec.VolumeAttributesClassName,
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Mi")}},
		},
	}
}

// CreateReader creates the claim that planned.Reader names. Where a LimitRange forbids its small size, it asks for the claim's.
func CreateReader(
	ctx context.Context, c client.Writer, swap *v1alpha1.VolumeSwap, planned v1alpha1.SwapClaim,
) (*corev1.PersistentVolumeClaim, error) {
	original, err := Original(planned)
	if err != nil {
		return nil, err
	}
	reader := Reader(swap, planned.Reader.Name, original)
	err = c.Create(ctx, reader)
	if apierrors.IsForbidden(err) && !step.OverQuota(err) {
		reader.Spec.Resources = original.Spec.Resources
		err = c.Create(ctx, reader)
	}
	return reader, step.CreationError("a second claim for the old volume of claim "+planned.Name, err)
}
