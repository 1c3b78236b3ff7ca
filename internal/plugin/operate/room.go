package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// A limit is how many snapshots the driver allows of one claim's volume.
type limit struct {
	claim, driver string
	most          int
	// taken are the volume's VolumeSnapshots, whoever took them.
	taken snapshots.Shelf
}

// makeRoom is for a driver that allows only so many snapshots of a volume. It deletes now what --retain would
// delete once the new snapshot is ready, as far as that snapshot needs the room. It refuses if that is not enough.
func (s *Session) makeRoom(ctx context.Context, of series, parts []*part) error {
	limits, err := s.limitsOf(ctx, parts)
	if err != nil || len(limits) == 0 {
		return err
	}
	stock, err := s.stock(ctx)
	if err != nil {
		return err
	}
	for i := range limits {
		p := sift.First(parts, func(p *part) bool { return p.claim.Name == limits[i].claim })
		limits[i].taken = sift.Only(stock.shelf, func(v *snapshotv1.VolumeSnapshot) bool { return stock.isOf(v, p) })
	}
	limits = sift.Only(limits, limit.reached)
	var spare []named
	if of.retain > 0 && len(limits) > 0 {
		if stock.swaps, err = s.swaps(ctx); err != nil {
			return err
		}
		spare = of.spareBeforehand(stock)
	}
	doomed, full := chooseRoom(limits, spare)
	if full != nil {
		return full.refusal(of.retain)
	}
	for _, n := range doomed {
		if err := s.deleteSurplus(ctx, of, stock, n); err != nil {
			return err
		}
		s.say(fmt.Sprintf("Deleted snapshot %s first, since the driver has no room for another.", n.name))
	}
	return s.awaitRoom(ctx, limits)
}

// limitsOf has an entry for each part whose driver is known to have a limit.
func (s *Session) limitsOf(ctx context.Context, parts []*part) ([]limit, error) {
	var limits []limit
	profiles := map[string]profile.Profile{}
	for _, p := range parts {
		facts, seen := profiles[p.driver]
		if !seen {
			var err error
			facts, err = lookup.Profile(ctx, s.api, p.driver)
			if apierrors.IsForbidden(err) {
				facts, err = profile.For(p.driver, nil)
			}
			if err != nil {
				return nil, fmt.Errorf("read CSIDriver %q: %w", p.driver, err)
			}
			profiles[p.driver] = facts
		}
		if facts.MaxSnapshots > 0 {
			limits = append(limits, limit{claim: p.claim.Name, driver: p.driver, most: facts.MaxSnapshots})
		}
	}
	return limits, nil
}

// isOf tells whether v is a snapshot of the volume that p is asked of.
func (st stock) isOf(v *snapshotv1.VolumeSnapshot, p *part) bool {
	id := cmp.Or(snapshots.Captured(st.contents[snapshots.ContentName(v)]), v.Annotations[v1alpha1.SourceVolumeAnnotation])
	if id != "" && p.volumeID() != "" {
		return id == p.volumeID()
	}
	return ptr.Deref(v.Spec.Source.PersistentVolumeClaimName, "") == p.claim.Name && !v.CreationTimestamp.Before(&p.claim.CreationTimestamp)
}

func (l limit) reached() bool {
	return !profile.Profile{MaxSnapshots: l.most}.AllowsSnapshots(len(l.taken), len(sift.Only(l.taken, snapshots.Ready)), 1)
}

// staying names the snapshots that are neither being deleted nor among doomed.
func (l limit) staying(doomed []named) []string {
	var all []string
	for _, v := range l.taken {
		if v.DeletionTimestamp == nil && !slices.ContainsFunc(doomed, func(n named) bool { return slices.Contains(n.parts, v) }) {
			all = append(all, v.Name)
		}
	}
	return all
}

// chooseRoom takes from spare, oldest first, what must go so that each volume has room for one more snapshot.
// If that cannot be, it returns the limit that is in the way.
func chooseRoom(limits []limit, spare []named) (doomed []named, full *limit) {
	for _, l := range limits {
		for _, n := range slices.Backward(spare) {
			staying := len(l.staying(doomed))
			if staying >= l.most && len(l.staying(append(slices.Clone(doomed), n))) < staying {
				doomed = append(doomed, n)
			}
		}
		if len(l.staying(doomed)) >= l.most {
			return nil, &l
		}
	}
	return doomed, nil
}

func (l limit) refusal(retain int) error {
	advice := "Delete one that you do not need"
	switch {
	case retain > l.most && l.most > 1:
		advice = fmt.Sprintf("Use --retain %d or less", l.most)
	case retain > 0:
		advice = "--retain never deletes the last good snapshot before a new one is ready, nor one that is needed or is not of its series. " + advice
	}
	return fmt.Errorf("nothing was changed: driver %q allows no more than %d VolumeSnapshots of a volume, and claim %s has these: %s. %s. "+
		"If the driver allows more, add %s=NUMBER to the annotation %s on its CSIDriver",
		l.driver, l.most, l.claim, strings.Join(l.staying(nil), ", "), advice, profile.MaxSnapshots, v1alpha1.ProfileAnnotation)
}

// awaitRoom waits for the deletions, since the driver counts a snapshot until its VolumeSnapshot has gone.
func (s *Session) awaitRoom(ctx context.Context, limits []limit) error {
	return s.poll(ctx, "Room", func() (string, error) {
		shelf, err := s.shelf(ctx)
		for _, l := range limits {
			left := sift.Only(shelf, func(v *snapshotv1.VolumeSnapshot) bool {
				return slices.ContainsFunc(l.taken, func(taken *snapshotv1.VolumeSnapshot) bool { return taken.UID == v.UID })
			})
			going := sift.First(left, func(v *snapshotv1.VolumeSnapshot) bool { return v.DeletionTimestamp != nil })
			if len(left) >= l.most && going != nil {
				return "waiting for VolumeSnapshot " + going.Name + " to be deleted", nil
			}
		}
		return "", err
	})
}
