package secondpv

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// serve gives a stand-in its second PV, or says why not. The real claim is held first.
func (c Config) serve(ctx context.Context, r *standin.Request) error {
	second, err := c.secondPV(ctx, r.StandIn)
	if err != nil {
		return err
	}
	if cause := r.Check(); cause != nil {
		if err := c.remove(ctx, second); err != nil {
			return err
		}
		return c.refuse(ctx, r.StandIn, cause)
	}
	if err := lookup.Patch(ctx, c.Client, r.Source, func() { controllerutil.AddFinalizer(r.Source, v1alpha1.SourceFinalizer) }); err != nil {
		return fmt.Errorf("hold claim %q: %w", r.Source.Name, err)
	}
	if second == nil {
		return c.create(ctx, r)
	}
	if err := c.retain(ctx, second); err != nil {
		return err
	}
	return c.answer(ctx, r.StandIn, second)
}

// secondPV is nil until the stand-in has one. A PV of that name may be left from an earlier stand-in.
func (c Config) secondPV(ctx context.Context, standIn *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, c.Client, "", standIn.Spec.VolumeName)
	if pv == nil || !standin.IsPV(pv) || pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != standIn.UID {
		return nil, err
	}
	return pv, nil
}

func (c Config) create(ctx context.Context, r *standin.Request) error {
	var nodes storagev1.CSINodeList
	if r.PV.Spec.GCEPersistentDisk != nil {
		if err := c.Client.List(ctx, &nodes); err != nil {
			return err
		}
	}
	disk, cause := standin.Disk(r.PV, nodes.Items)
	if cause != nil {
		return c.refuse(ctx, r.StandIn, cause)
	}
	second := standin.PV(r.StandIn, disk)
	switch err := c.Client.Create(ctx, second); {
	case apierrors.IsAlreadyExists(err):
		return nil // it is an earlier stand-in's, and about to go
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err):
		return c.refuse(ctx, r.StandIn, err)
	case err != nil:
		return fmt.Errorf("create PV %q: %w", second.Name, err)
	}
	return c.answer(ctx, r.StandIn, second)
}

// answer also nudges the stand-in, at most once a second. Kubernetes would otherwise look at it again only after 15 seconds.
func (c Config) answer(ctx context.Context, standIn *corev1.PersistentVolumeClaim, second *corev1.PersistentVolume) error {
	return lookup.Patch(ctx, c.Client, standIn, func() {
		metav1.SetMetaDataAnnotation(&standIn.ObjectMeta, v1alpha1.SourceVolumeAnnotation, second.Spec.CSI.VolumeHandle)
		delete(standIn.Annotations, v1alpha1.RefusalAnnotation)
		if standIn.Status.Phase == corev1.ClaimPending {
			standIn.Annotations[pvc.NudgeAnnotation] = fmt.Sprint(time.Now().Unix(), " ", second.Status.Phase)
		}
	})
}

func (c Config) refuse(ctx context.Context, standIn *corev1.PersistentVolumeClaim, cause error) error {
	return lookup.Patch(ctx, c.Client, standIn, func() {
		metav1.SetMetaDataAnnotation(&standIn.ObjectMeta, v1alpha1.RefusalAnnotation, cause.Error())
	})
}
