package plan

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// Volume returns nil if the PV has gone, even if another has its name.
func Volume(ctx context.Context, c client.Reader, named *v1alpha1.Volume) (*corev1.PersistentVolume, error) {
	if named == nil {
		return nil, nil
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, c, "", named.Name)
	if pv == nil || pv.UID != named.UID {
		return nil, err
	}
	return pv, nil
}

// NeedVolume is [Volume] for a PV without which the swap cannot go on.
func NeedVolume(ctx context.Context, c client.Reader, named *v1alpha1.Volume) (*corev1.PersistentVolume, error) {
	pv, err := Volume(ctx, c, named)
	if err == nil && (pv == nil || pv.DeletionTimestamp != nil) {
		return nil, Refuse(reasons.Claim, "PV %q was deleted during the swap", named.Name)
	}
	return pv, err
}
