package capture

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// A limit is how many snapshots the driver allows of the volume that draft is asked of.
type limit struct {
	draft *claimSnapshot
	most  int
	// taken are the volume's VolumeSnapshots, whoever took them.
	taken []*snapshotv1.VolumeSnapshot
}

// fitWithinLimits is for a driver that allows only so many snapshots of a volume. It deletes now what [Job.Prune] would
// delete later, but only as much as the new snapshot needs. It refuses if that is not enough.
func (j *Job) fitWithinLimits(ctx, waiting context.Context) error {
	limits := j.limits()
	if len(limits) == 0 {
		return nil
	}
	s, err := j.readSeries(ctx)
	if err != nil {
		return err
	}
	for i := range limits {
		limits[i].taken = s.ofVolume(limits[i].draft)
	}
	limits = sift.Only(limits, limit.reached)
	var surplus []namedSnapshot
	if !j.Retain.IsZero() && len(limits) > 0 {
		if s.swaps, err = j.listSwaps(ctx); err != nil {
			return err
		}
		surplus = s.surplusBefore(time.Now())
	}
	deletions, exceeded := chooseDeletions(limits, surplus)
	if exceeded != nil {
		return exceeded.refusal(j.Retain.Most())
	}
	for _, n := range deletions {
		if err := j.deleteSurplus(ctx, s, n); err != nil {
			return err
		}
		j.reporter.Sayf("Deleted snapshot %s first, since the driver has no room for another.", n.name)
	}
	return j.awaitDeletions(waiting, limits)
}

// limits has an entry for each claim whose driver is known to have a limit.
func (j *Job) limits() []limit {
	var limits []limit
	for _, draft := range j.pending {
		if most := ptr.Deref(j.Retain.DriverLimit, draft.profile.MaxSnapshots); most > 0 {
			limits = append(limits, limit{draft: draft, most: most})
		}
	}
	return limits
}

func (l limit) reached() bool {
	return !profile.Profile{MaxSnapshots: l.most}.AllowsSnapshots(len(l.taken), len(sift.Only(l.taken, snapshots.Ready)), 1)
}

// staying names the VolumeSnapshots that are neither being deleted nor among deletions.
func (l limit) staying(deletions []namedSnapshot) []string {
	var names []string
	for _, v := range l.taken {
		if v.DeletionTimestamp == nil && !slices.ContainsFunc(deletions, func(n namedSnapshot) bool { return slices.Contains(n.objects, v) }) {
			names = append(names, v.Name)
		}
	}
	return names
}

// chooseDeletions takes from surplus, oldest first, what must go so that each volume may have one more snapshot.
// If that cannot be, it returns the limit that is in the way.
func chooseDeletions(limits []limit, surplus []namedSnapshot) (deletions []namedSnapshot, exceeded *limit) {
	for _, l := range limits {
		for _, n := range slices.Backward(surplus) {
			staying := len(l.staying(deletions))
			if staying >= l.most && len(l.staying(append(slices.Clone(deletions), n))) < staying {
				deletions = append(deletions, n)
			}
		}
		if len(l.staying(deletions)) >= l.most {
			return nil, &l
		}
	}
	return deletions, nil
}

func (l limit) refusal(retain int) error {
	remedy := "Delete one that you do not need"
	switch {
	case retain > l.most && l.most > 1:
		remedy = fmt.Sprintf("Use --retain %d or less", l.most)
	case retain > 0:
		remedy = "--retain cannot make room: it keeps the newest good snapshot until the next is ready, " +
			"and deletes none that is in use or was taken of another target, in another series or without --retain. " + remedy
	}
	return fmt.Errorf("nothing was changed: driver %q allows no more than %d VolumeSnapshots of a volume, and claim %s has these: %s. %s. "+
		"If the driver allows more, add %s=NUMBER to the annotation %s on its CSIDriver",
		l.draft.driver, l.most, l.draft.claim.Name, strings.Join(l.staying(nil), ", "), remedy, profile.MaxSnapshots, v1alpha1.ProfileAnnotation)
}

// awaitDeletions is needed because the driver counts a snapshot until its VolumeSnapshot has gone.
func (j *Job) awaitDeletions(ctx context.Context, limits []limit) error {
	return j.poll(ctx, "Making room", func(ctx context.Context) (string, error) {
		all, err := List(ctx, j.api, j.set.Namespace)
		for _, l := range limits {
			left := sift.Only(all, func(v *snapshotv1.VolumeSnapshot) bool { return withUID(l.taken, v.UID) != nil })
			going := sift.First(left, func(v *snapshotv1.VolumeSnapshot) bool { return v.DeletionTimestamp != nil })
			if len(left) >= l.most && going != nil {
				return "waiting for VolumeSnapshot " + going.Name + " to be deleted", nil
			}
		}
		return "", err
	})
}
