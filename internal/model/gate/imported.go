package gate

import snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"

// UnusedImport asks to delete the objects of a snapshot that was taken outside Kubernetes, and never the snapshot.
type UnusedImport struct {
	// Content has just been read.
	Content *snapshotv1.VolumeSnapshotContent
	// Snapshot is the object that the caller's own create returned. It has no UID if it was not created.
	Snapshot *snapshotv1.VolumeSnapshot
}

func (u UnusedImport) refusal() *Refusal {
	switch spec := u.Content.Spec; {
	case spec.Source.SnapshotHandle == nil || spec.VolumeSnapshotRef.Namespace != u.Snapshot.Namespace || spec.VolumeSnapshotRef.Name != u.Snapshot.Name:
		return no(NotOurs, "VolumeSnapshotContent %s is not the import behind VolumeSnapshot %s", u.Content.Name, u.Snapshot.Name)
	case spec.DeletionPolicy != snapshotv1.VolumeSnapshotContentRetain:
		return no(Unprotected, "the deletion policy has been changed to %s, so the snapshot would go with them", spec.DeletionPolicy)
	}
	return nil
}
