package plan

import (
	"context"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// fromCurrent gives the members their own data, through snapshots that are taken once they have stopped.
var fromCurrent = source{
	choose: (*planner).chooseSnapshotClass, check: (*planner).checkSnapshotRoom, relocates: true, madeAfterStop: true,
}

func (s *planner) chooseSnapshotClass(ctx context.Context, m *plannedMember, one *plannedClaim) (err error) {
	if err := s.chooseClass(ctx, m, one); err != nil {
		return err
	}
	if one.planned.SnapshotClass, err = SnapshotClass(ctx, s.c, one.pv, ""); err != nil {
		return err
	}
	if driver := one.pv.Spec.CSI.Driver; driver != one.class.Provisioner {
		return Refuse(reasons.NoSnapshots, "PV %q is driver %q's and its StorageClass is %q's, which cannot restore its snapshot; %s", one.pv.Name, driver, one.class.Provisioner, WithoutData)
	}
	zonal, err := s.zonal(ctx, one.planned.SnapshotClass)
	if zonal {
		one.reach = placement.Reaches(one.pv)
	}
	return err
}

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
func (s *planner) checkSnapshotRoom(ctx context.Context) error {
	for _, m := range s.members {
		for _, one := range m.claims {
			a, err := readAllowance(ctx, s.c, one.profile, one.pv)
			if err != nil {
				return err
			}
			if !a.hasRoomFor(1) {
				return Refuse(reasons.NoSnapshots, "driver %q allows %d snapshots of a volume, and claim %s has %d, so the move could not take its own; "+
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

// NextSnapshot is the first moment at which the driver takes another snapshot of pv.
func NextSnapshot(ctx context.Context, c client.Reader, driver profile.Profile, pv *corev1.PersistentVolume) (time.Time, error) {
	a, err := readAllowance(ctx, c, driver, pv)
	return a.next(), err
}
