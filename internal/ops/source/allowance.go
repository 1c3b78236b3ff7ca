package source

import (
	"context"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// allowance is how many more snapshots a driver will take of one volume, and when.
type allowance struct {
	profile.Profile
	taken []*snapshotv1.VolumeSnapshotContent
}

func readAllowance(ctx context.Context, c client.Reader, driver profile.Profile, pv *corev1.PersistentVolume) (a allowance, err error) {
	a.Profile = driver
	if a.MaxSnapshots > 0 || a.SnapshotInterval > 0 {
		a.taken, err = lookup.SnapshotsOf(ctx, c, volumes.HeldUnder(pv))
	}
	return a, err
}

func (a allowance) hasRoomFor(snapshots int) bool {
	ready := sift.Only(a.taken, func(c *snapshotv1.VolumeSnapshotContent) bool {
		return c.Status != nil && ptr.Deref(c.Status.ReadyToUse, false)
	})
	return a.AllowsSnapshots(len(a.taken), len(ready), snapshots)
}

// next is the first moment at which the driver takes another snapshot.
func (a allowance) next() time.Time {
	var next time.Time
	for _, content := range a.taken {
		last := content.CreationTimestamp.Add(time.Second) // it is stored in whole seconds
		if content.Status != nil && content.Status.CreationTime != nil {
			if cut := time.Unix(0, *content.Status.CreationTime); cut.After(last) {
				last = cut
			}
		}
		if free := last.Add(a.SnapshotInterval); a.SnapshotInterval > 0 && free.After(next) {
			next = free
		}
	}
	return next
}
