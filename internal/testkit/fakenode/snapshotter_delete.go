package fakenode

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// deleteSnapshot waits only for a Pending claim that names v. Another's finalizer does not keep the backend's snapshot.
func (w *World) deleteSnapshot(ctx context.Context, v *snapshotv1.VolumeSnapshot) error {
	if !controllerutil.RemoveFinalizer(v, snapshotFinalizer) {
		return nil
	}
	var claims corev1.PersistentVolumeClaimList
	if err := w.cluster.cache.List(ctx, &claims, client.InNamespace(w.Namespace)); err != nil {
		return err
	}
	for _, claim := range claims.Items {
		if claim.Status.Phase == corev1.ClaimPending && claim.Spec.DataSource != nil && claim.Spec.DataSource.Name == v.Name {
			return errLater
		}
	}
	content := &snapshotv1.VolumeSnapshotContent{}
	err := w.API.Get(ctx, client.ObjectKey{Name: contentName(v)}, content)
	if err == nil && reservedFor(content, v) && content.Spec.DeletionPolicy == snapshotv1.VolumeSnapshotContentDelete {
		err = w.API.Delete(ctx, content)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if content.UID == "" && boundContent(v) == "" {
		w.deleteFromBackend(snapshotID(v.UID)) // it may have been cut just before its content could be stored
	}
	if err := w.releaseSource(ctx, v); err != nil {
		return err
	}
	return client.IgnoreNotFound(w.API.Update(ctx, v))
}

func byDriver(w *World, content *snapshotv1.VolumeSnapshotContent) bool {
	return content.Spec.Driver == w.Driver
}

// syncContent deletes the backend's snapshot along with its content, if the policy says so.
func (w *World) syncContent(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) error {
	if content.DeletionTimestamp == nil || !controllerutil.RemoveFinalizer(content, contentFinalizer) {
		return nil
	}
	if content.Spec.DeletionPolicy == snapshotv1.VolumeSnapshotContentDelete {
		w.deleteFromBackend(ptr.Deref(content.Spec.Source.SnapshotHandle, snapshotID(content.Spec.VolumeSnapshotRef.UID)))
	}
	return client.IgnoreNotFound(w.API.Update(ctx, content))
}

func (b *backend) deleteFromBackend(snapshot string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.snapshots, snapshot)
}

// releaseSource lets v's claim be deleted, unless another snapshot of it is being taken.
func (w *World) releaseSource(ctx context.Context, v *snapshotv1.VolumeSnapshot) error {
	claim := v.Spec.Source.PersistentVolumeClaimName
	if claim == nil {
		return nil
	}
	var all snapshotv1.VolumeSnapshotList
	if err := w.API.List(ctx, &all, client.InNamespace(w.Namespace)); err != nil {
		return err
	}
	for _, other := range all.Items {
		if other.DeletionTimestamp == nil && !snapshotReady(&other) && ptr.Equal(other.Spec.Source.PersistentVolumeClaimName, claim) {
			return nil
		}
	}
	return client.IgnoreNotFound(w.protect(ctx, *claim, controllerutil.RemoveFinalizer))
}

// protect adds or removes the finalizer that holds a claim during its snapshot.
func (w *World) protect(ctx context.Context, name string, edit func(client.Object, string) bool) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		claim := &corev1.PersistentVolumeClaim{}
		if err := w.API.Get(ctx, w.key(name), claim); err != nil || !edit(claim, sourceFinalizer) {
			return err
		}
		return w.API.Update(ctx, claim)
	})
}
