package destroy

import (
	"context"
	"fmt"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// WantedSnapshots describes a volume's snapshots, but for those of a swap, which are kept no longer than the volume.
func WantedSnapshots(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume) ([]string, error) {
	contents, err := lookup.SnapshotsOf(ctx, c, volumes.HeldUnder(pv))
	if err != nil {
		return nil, err
	}
	var wanted []string
	for _, content := range contents {
		ref := content.Spec.VolumeSnapshotRef
		snapshot, err := lookup.Find[snapshotv1.VolumeSnapshot](ctx, c, ref.Namespace, ref.Name)
		if err != nil {
			return nil, err
		}
		if snapshot == nil {
			if !pvc.IsScratch(ref.Name) {
				wanted = append(wanted, "VolumeSnapshotContent "+content.Name)
			}
		} else if _, expires := gate.KeptUntil(snapshot); !expires {
			wanted = append(wanted, fmt.Sprintf("VolumeSnapshot %s/%s", ref.Namespace, ref.Name))
		}
	}
	slices.Sort(wanted)
	return wanted, nil
}
