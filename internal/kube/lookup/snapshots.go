package lookup

import (
	"context"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// SnapshotsOf lists the VolumeSnapshotContents of a volume, leaving out those that are being deleted.
func SnapshotsOf(ctx context.Context, reader client.Reader, volume volumes.Volume) ([]*snapshotv1.VolumeSnapshotContent, error) {
	var all snapshotv1.VolumeSnapshotContentList
	if err := reader.List(ctx, &all); err != nil && !KindMissing(err) {
		return nil, err
	}
	return sift.Only(Pointers(all.Items), func(content *snapshotv1.VolumeSnapshotContent) bool {
		// An imported snapshot does not name its volume. But the drivers that keep snapshots with the volume put its ID into theirs.
		source := content.Spec.Source
		ofVolume := ptr.Deref(source.VolumeHandle, "") == volume.ID || strings.Contains(ptr.Deref(source.SnapshotHandle, ""), volume.ID)
		return ofVolume && content.Spec.Driver == volume.Driver && content.DeletionTimestamp == nil
	}), nil
}
