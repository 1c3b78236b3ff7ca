package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// This file plans the claims that have no volume.

// planSeed is for a claim in spec.seeds. pv is the one that the claim names, or nil.
func (s *planner) planSeed(slot member.Slot, claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) (*source.Claim, error) {
	switch {
	case volumes.Bound(claim, pv):
		return nil, step.Refuse(reasons.Mismatch, "claim %s has a volume by now, PV %s, so nothing was done", claim.Name, pv.Name)
	case s.swap.Spec.From.Data().Current:
		return nil, step.Refuse(reasons.Source, "claim %s has no volume, so it has no data to move", claim.Name)
	}
	planned := v1alpha1.SwapClaim{Name: claim.Name, Member: slot.Name(), Template: slot.Template, Manifest: pvc.Manifest(claim)}
	return &source.Claim{Planned: planned, Slot: slot, PVC: claim, Size: *claim.Spec.Resources.Requests.Storage()}, nil
}

// planNewClaim is for a claim that the swap creates. existing is the claim of that name, or nil.
func (s *planner) planNewClaim(ctx context.Context, slot member.Slot, existing *corev1.PersistentVolumeClaim) (*source.Claim, error) {
	if existing != nil && (s.swap.UID == "" || pvc.BarredBy(existing) != s.swap.UID) {
		return nil, step.Refuse(reasons.Mismatch, "claim %s exists, and spec.replaces does not name it, so it is left alone", existing.Name)
	}
	claim, err := s.workload.NewClaim(slot)
	if err != nil {
		return nil, err
	}
	if err := s.workload.CheckClaim(claim); err != nil {
		return nil, err
	}
	var classes storagev1.StorageClassList
	if err := s.c.List(ctx, &classes); err != nil {
		return nil, err
	}
	if class := volumes.ClassOf(claim, classes.Items); class != nil {
		claim.Spec.StorageClassName = &class.Name // it may be the default
	}
	return s.planSeed(slot, claim, nil)
}

// seeded tells whether the member has no volume at all, so that nothing ties it to a place yet.
func (m *plannedMember) seeded() bool {
	return !slices.ContainsFunc(m.claims, func(one *source.Claim) bool { return one.PV != nil })
}

// expected tells whether the member's pod needs a place. One that is given its first volumes is about to be started.
func (m *plannedMember) expected() bool { return m.Present || m.seeded() }

// onceItStarts is for a seeded member that has no pod yet. What is in the way now may have gone by then, and may not.
func onceItStarts(judge placement.Judge) placement.Judge {
	return func(node *corev1.Node) placement.Verdict {
		verdict := judge(node)
		if verdict.Answer == placement.NotNow {
			verdict.Answer = placement.Unsure
		}
		return verdict
	}
}

// leastUsed has the nodes whose zone has no pod of the member's set, then those with at most one, and so on.
// The scheduler spreads a set like that, but cannot once the volumes exist.
func (s *planner) leastUsed(m *plannedMember) []placement.NodeTest {
	place := func(node *corev1.Node) string { return cmp.Or(s.index.zone(node, m.claims[0].Driver()), node.Name) }
	used, most := map[string]int{}, 0
	count := func(node *corev1.Node) {
		if node != nil {
			used[place(node)]++
			most = max(most, used[place(node)])
		}
	}
	for _, other := range m.Slots[0].Set.Present() {
		planned := sift.First(s.members, func(p *plannedMember) bool { return p.Name == other.Name() })
		if pod := lifecycle.PodNamed(s.pods, other.Name()); pod != nil && planned == nil {
			count(s.index.named[pod.Spec.NodeName])
		}
	}
	for _, other := range s.members {
		if other != m {
			count(other.node)
		}
	}
	var tests []placement.NodeTest
	for limit := range most + 1 {
		tests = append(tests, func(node *corev1.Node) bool { return used[place(node)] <= limit })
	}
	return tests
}

// chooseSeedNode returns false if the pod is sure to run on none of candidates.
func (s *planner) chooseSeedNode(ctx context.Context, m *plannedMember, candidates []*corev1.Node) (bool, error) {
	for _, preferred := range s.preferences(m) {
		node, verdict, err := s.bestNode(ctx, m, sift.Only(candidates, preferred))
		if err != nil {
			return false, err
		}
		if verdict.Answer == placement.Yes {
			m.node = node
			return true, nil
		}
	}
	return false, nil
}

// warnOfKept names a volume that a claim with no volume had before. Its data may be newer than the swap's.
func (s *planner) warnOfKept(ctx context.Context) error {
	if len(s.swap.Spec.Seeds) == 0 {
		return nil
	}
	var all corev1.PersistentVolumeList
	if err := s.c.List(ctx, &all); err != nil {
		return err
	}
	for _, pv := range lookup.Pointers(all.Items) {
		note, _ := retention.Read(pv) // one that cannot be read has its own Event
		last := retention.LastClaim(pv, note)
		if note.Kept() && last.Namespace == s.swap.Namespace && s.swap.Spec.IsSeed(last.Name) && s.swap.Spec.From.Volumes[last.Name] != pv.Name {
			s.found.Warnings = append(s.found.Warnings, fmt.Sprintf(
				"Claim %s had PV %s before, which is kept until it expires. To get that back instead, use restore --from-volume.", last.Name, pv.Name))
		}
	}
	return nil
}

// checkSeedQuotas wants room for each claim with no volume beside its scratch claim, since it has its name from the start.
// A clone has its scratch claims in the original's namespace.
func (s *planner) checkSeedQuotas(ctx context.Context, all []replacement) error {
	if len(s.swap.Spec.Seeds) == 0 {
		return nil
	}
	var claims, scratch []*corev1.PersistentVolumeClaim
	for i, one := range s.claims {
		claims = append(claims, cmp.Or(all[i].old, all[i].new))
		if one.Class != nil {
			scratch = append(scratch, all[i].new)
		}
	}
	if s.swap.Borrows() {
		return checkQuotas(ctx, s.c, s.swap.SourceNamespace(), s.swap, scratch)
	}
	return checkQuotas(ctx, s.c, s.swap.Namespace, s.swap, slices.Concat(claims, scratch))
}
