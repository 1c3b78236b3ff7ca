package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// This file has what restore does for a member that has no volume.

// A donor is whose snapshots the members get, as --of names it. The zero value gives each member its own.
type donor struct {
	set string
	// ordinal is nil if each member gets the snapshot of the same ordinal.
	ordinal *int32
}

// parseDonor goes by the name alone, since the donor may have been deleted.
func parseDonor(typed string, into member.Set) (donor, error) {
	t := cluster.ParseTarget(typed)
	dash := strings.LastIndexByte(t.Name, '-')
	ordinal, numbered := member.ParseOrdinal(t.Name[dash+1:])
	switch {
	case typed == "":
		return donor{}, nil
	case into.Kind != "":
		return donor{}, fmt.Errorf("--of is for the members of a StatefulSet; for %s, use --from-snapshot", into.Title())
	case t.Kind == cluster.SetTarget && t.Name != "":
		return donor{set: t.Name}, nil
	case t.Kind == cluster.PodTarget && dash > 0 && numbered:
		return donor{set: t.Name[:dash], ordinal: &ordinal}, nil
	}
	return donor{}, fmt.Errorf("--of %q is neither a member, as in db-0, nor a set, as in sts/db", typed)
}

// of is the slot whose snapshot slot gets.
func (d donor) of(slot member.Slot) member.Slot {
	slot.Set.Name, slot.Ordinal = cmp.Or(d.set, slot.Set.Name), ptr.Deref(d.ordinal, slot.Ordinal)
	return slot
}

// membersToRestore takes a member that its set does not have yet, unless it looks mistyped: --from alone has no data for it.
func (s Session) membersToRestore(ctx context.Context, c *cluster.Cluster, targets []string, o RestoreOptions) ([]member.Member, error) {
	if o.From == "" {
		return c.ResolveFutureMembers(func(member.Set) []int32 { return nil }, targets...)
	}
	shelf, err := capture.List(ctx, s.API, s.Namespace)
	if err != nil {
		return nil, err
	}
	members, err := c.ResolveFutureMembers(func(set member.Set) []int32 { return ordinalsIn(shelf, set, o) }, targets...)
	if err != nil || o.Of != "" {
		return members, err
	}
	for _, m := range members {
		if _, unknown := c.ResolveMember(m.Name()); unknown != nil && !slices.Contains(ordinalsIn(shelf, m.Set, o), m.Ordinal) {
			return nil, fmt.Errorf("%w. To give a new member the snapshot of another, add --of MEMBER", unknown)
		}
	}
	return members, nil
}

// ordinalsIn has those of the members for which the snapshot that --from names has a part.
func ordinalsIn(shelf []*snapshotv1.VolumeSnapshot, set member.Set, o RestoreOptions) (ordinals []int32) {
	from, err := parseDonor(o.Of, set)
	if err != nil || from.ordinal != nil {
		return nil
	}
	for _, v := range shelf {
		ordinal, numbered := member.ParseOrdinal(v.Labels[v1alpha1.OrdinalLabel])
		named := o.From == latest || o.From == v.Labels[v1alpha1.SnapshotLabel]
		if numbered && named && v.Labels[v1alpha1.SetLabel] == cmp.Or(from.set, set.Name) {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

func hasClaim(c *cluster.Cluster) func(member.Member) bool {
	return func(m member.Member) bool {
		return slices.ContainsFunc(m.Slots(), func(slot member.Slot) bool { return sift.Named(c.Claims, slot.Claim()) != nil })
	}
}

// describeKept says what becomes of what slot has now. claim is nil if it does not exist.
func describeKept(slot member.Slot, claim *corev1.PersistentVolumeClaim, keepFor string) string {
	switch {
	case claim == nil:
		return slot.Claim() + ": nothing, since the claim does not exist"
	case claim.Status.Phase != corev1.ClaimBound:
		return fmt.Sprintf("%s: nothing, since the claim is %s; it is deleted and created again", claim.Name, claim.Status.Phase)
	}
	return fmt.Sprintf("%s: its present volume, PV %s, with all its data, for %s at least", claim.Name, claim.Spec.VolumeName, keepFor)
}

// cautionOfSeeds says plainly who has no volume, which is how a mistyped ordinal shows.
func cautionOfSeeds(sw *v1alpha1.VolumeSwap, members []member.Member) (cautions []string) {
	for _, m := range members {
		seeds := sift.Only(sift.Map(m.Slots(), member.Slot.Claim), sw.Spec.IsSeed)
		if len(seeds) == 0 {
			continue
		}
		caution := m.Name() + " has no volume now"
		if len(seeds) < len(m.Slots()) {
			caution += " for " + text.List(seeds)
		}
		caution += ", so this cannot be undone."
		if m.Set.Kind == "" && !m.InRange() {
			caution += fmt.Sprintf(" It is NOT a member of set %s, which has replicas: %d. It starts on this data once the set grows.", m.Set.Name, m.Set.Replicas)
		}
		cautions = append(cautions, caution)
	}
	return cautions
}

// concludeSeeds is for a swap that has succeeded, and that has no way back for some of its members.
func (s Session) concludeSeeds(ctx context.Context, sw *v1alpha1.VolumeSwap, members []member.Member) {
	present, absent := member.Names(members), []string(nil)
	if members[0].Set.Kind == "" {
		present, absent = s.splitByPresence(ctx, members)
	}
	if sw.Status.Ready == nil {
		present, absent = nil, member.Names(members)
	}
	if len(present) > 0 {
		s.Sayf("Done: %s Ready on the restored data.", strings.Join(present, ", "))
	}
	if len(absent) > 0 {
		s.Sayf("Done: the claims of %s are bound. A pod starts on them once you scale up.", strings.Join(absent, ", "))
	}
	for _, was := range sw.Status.Claims {
		if !was.Seeded() {
			s.Sayf("The old volume of %s, PV %s, is kept until %s at least.", was.Name, was.OldVolume.Name, page.Moment(sw.Status.Switched.Add(sw.Spec.KeepFor.Value())))
		}
	}
}

// noWayBack is why a swap cannot be reversed for a member that had no volume.
func noWayBack(sw *v1alpha1.VolumeSwap, was v1alpha1.SwapClaim) error {
	return fmt.Errorf("claim %s had no volume before swap/%s, so %s has nothing to go back to; "+
		"restore other data, or delete the claim once no pod uses it", was.Name, sw.Name, was.Member)
}
