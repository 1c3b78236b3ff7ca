package fakenode

import (
	"context"
	"errors"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	snapshotFinalizer = "snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection"
	contentFinalizer  = "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection"
	sourceFinalizer   = "snapshot.storage.kubernetes.io/pvc-as-source-protection"
)

func snapshotID(uid types.UID) string { return "snapshot-" + string(uid) }

// syncSnapshot is the snapshot controller and the driver's snapshotter in one.
func (w *World) syncSnapshot(ctx context.Context, v *snapshotv1.VolumeSnapshot) error {
	switch {
	case v.DeletionTimestamp != nil:
		return w.deleteSnapshot(ctx, v)
	case controllerutil.AddFinalizer(v, snapshotFinalizer):
		return w.API.Update(ctx, v)
	case snapshotReady(v):
		return w.releaseSource(ctx, v)
	case v.Status != nil && v.Status.CreationTime != nil && w.holds(Snapshotting):
		return errLater
	}
	content, err := w.contentOf(ctx, v)
	if err != nil {
		if v.Status == nil || v.Status.Error == nil || *v.Status.Error.Message != err.Error() {
			v.Status = &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(false), Error: &snapshotv1.VolumeSnapshotError{Time: new(metav1.Now()), Message: new(err.Error())}}
			return w.API.Status().Update(ctx, v)
		}
		if status.Code(err) == codes.PermissionDenied {
			return errThrottled
		}
		return err
	}
	id := ptr.Deref(content.Spec.Source.SnapshotHandle, snapshotID(v.UID))
	size, ready, cut := w.Snapshots()[id].Bytes, !w.holds(Snapshotting), content.CreationTimestamp
	content.Spec.VolumeSnapshotRef.UID = v.UID
	controllerutil.AddFinalizer(content, contentFinalizer)
	if err := w.API.Update(ctx, content); err != nil {
		return err
	}
	content.Status = &snapshotv1.VolumeSnapshotContentStatus{SnapshotHandle: &id, ReadyToUse: &ready, RestoreSize: &size, CreationTime: new(cut.UnixNano())}
	if err := w.API.Status().Update(ctx, content); err != nil {
		return err
	}
	v.Status = &snapshotv1.VolumeSnapshotStatus{
		BoundVolumeSnapshotContentName: &content.Name, ReadyToUse: &ready, RestoreSize: resource.NewQuantity(size, resource.BinarySI), CreationTime: &cut,
	}
	return w.API.Status().Update(ctx, v)
}

func contentName(v *snapshotv1.VolumeSnapshot) string {
	return ptr.Deref(v.Spec.Source.VolumeSnapshotContentName, "snapcontent-"+string(v.UID))
}

func reservedFor(content *snapshotv1.VolumeSnapshotContent, v *snapshotv1.VolumeSnapshot) bool {
	ref := content.Spec.VolumeSnapshotRef
	return ref.Namespace == v.Namespace && ref.Name == v.Name && (ref.UID == "" || ref.UID == v.UID)
}

// driverError is a driver's answer, in the snapshotter's words.
type driverError struct {
	volume string
	answer error
}

func (e *driverError) Error() string {
	return fmt.Sprintf("failed to take snapshot of the volume %s: %q", e.volume, e.answer.Error())
}

func (e *driverError) Unwrap() error { return e.answer }

// cut is the driver's CreateSnapshot.
func (w *World) cut(v *snapshotv1.VolumeSnapshot, volume string) error {
	if w.quirks.NoSnapshots {
		return status.Error(codes.Unimplemented, "this driver has no snapshots")
	}
	if err := w.throttle(v.UID); err != nil {
		return err
	}
	return w.createSnapshot(snapshotID(v.UID), volume)
}

// contentOf finds v's content, or cuts the snapshot and makes one.
func (w *World) contentOf(ctx context.Context, v *snapshotv1.VolumeSnapshot) (*snapshotv1.VolumeSnapshotContent, error) {
	content := &snapshotv1.VolumeSnapshotContent{}
	err := w.API.Get(ctx, client.ObjectKey{Name: contentName(v)}, content)
	if err == nil && !reservedFor(content, v) {
		return nil, fmt.Errorf("VolumeSnapshotContent %q is bound to a different snapshot", content.Name)
	}
	if err == nil || v.Spec.Source.PersistentVolumeClaimName == nil || client.IgnoreNotFound(err) != nil {
		return content, err
	}
	class := &snapshotv1.VolumeSnapshotClass{}
	if err := w.API.Get(ctx, client.ObjectKey{Name: ptr.Deref(v.Spec.VolumeSnapshotClassName, w.Namespace)}, class); err != nil {
		return nil, fmt.Errorf("get snapshot class: %w", err)
	}
	claim, pv, err := w.bound(ctx, *v.Spec.Source.PersistentVolumeClaimName)
	switch {
	case err != nil:
		return nil, err
	case pv.Spec.CSI == nil:
		return nil, errors.New("snapshotting non-CSI volumes is not supported")
	}
	if err := w.cut(v, pv.Spec.CSI.VolumeHandle); err != nil {
		return nil, &driverError{volume: pv.Spec.CSI.VolumeHandle, answer: err}
	}
	if err := w.protect(ctx, claim.Name, controllerutil.AddFinalizer); err != nil {
		return nil, err
	}
	content.Name, content.Finalizers = contentName(v), []string{contentFinalizer}
	content.Spec = snapshotv1.VolumeSnapshotContentSpec{
		Driver: w.Driver, DeletionPolicy: class.DeletionPolicy, VolumeSnapshotClassName: &class.Name,
		Source: snapshotv1.VolumeSnapshotContentSource{VolumeHandle: &pv.Spec.CSI.VolumeHandle}, SourceVolumeMode: pv.Spec.VolumeMode,
		VolumeSnapshotRef: corev1.ObjectReference{Namespace: v.Namespace, Name: v.Name, UID: v.UID},
	}
	return content, w.API.Create(ctx, content)
}
