package swap

import (
	"context"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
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
		a.taken, err = lookup.SnapshotsOf(ctx, c, volumes.Identity(pv))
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

// checkSnapshotRoom refuses a move whose final snapshot the driver would not take, and drops a rehearsal that would use that up.
func (s *survey) checkSnapshotRoom(ctx context.Context) error {
	if !s.swap.Spec.From.Current {
		return nil
	}
	for _, m := range s.seats {
		for _, one := range m.slots {
			a, err := readAllowance(ctx, s.c, one.profile, one.pv)
			if err != nil {
				return err
			}
			if !a.hasRoomFor(1) {
				return refuse(ReasonNoSnapshots, "driver %q allows %d snapshots of a volume, and claim %s has %d, so the move could not take its own; "+
					"delete one of them, or if the driver allows more, add %s=NUMBER to the annotation %s on its CSIDriver",
					one.driver(), a.MaxSnapshots, one.claim.Name, len(a.taken), profile.MaxSnapshots, v1alpha1.ProfileAnnotation)
			}
			s.noRehearsal = s.noRehearsal || !a.hasRoomFor(2) || a.SnapshotInterval > 0
		}
	}
	if s.noRehearsal {
		s.warnings = append(s.warnings, "the driver limits snapshots, so the move is not rehearsed. If its one snapshot cannot be restored, the member is put back after a stop.")
	}
	return nil
}

// awaitSnapshotInterval waits, while the members still run, until the driver will take the final snapshots.
func (r *run) awaitSnapshotInterval(ctx context.Context) error {
	if !r.swap.Spec.From.Current {
		return nil
	}
	return r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pv, err := r.needVolume(ctx, &planned.OldVolume)
		if err != nil {
			return err
		}
		driver, err := r.profileOf(ctx, pv)
		if err != nil {
			return err
		}
		a, err := readAllowance(ctx, r.Client, driver, pv)
		passed := func(context.Context) bool { return time.Now().After(a.next()) }
		if err != nil || passed(ctx) {
			return err
		}
		return waiting("%s, since the driver takes one snapshot of claim %s in %s", a.next().UTC().Format(time.RFC3339), planned.Name, a.SnapshotInterval).until(passed)
	})
}

func (r *run) profileOf(ctx context.Context, pv *corev1.PersistentVolume) (profile.Profile, error) {
	return lookup.Profile(ctx, r.Client, volumes.Identity(pv).Driver)
}
