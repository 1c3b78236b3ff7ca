// Package plan works out what a swap would do, and holds the checks that a running swap repeats. The plugin and the
// controller both use it, so they refuse the same things. It changes nothing in the cluster.
package plan

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// Plan is what a swap will do.
type Plan struct {
	Members []v1alpha1.SwapMember
	Claims  []v1alpha1.SwapClaim
	// Zones has the zone of each member's new volumes. It is empty where the node has none.
	Zones map[string]string
	// Sizes has the size of each claim's new volume.
	Sizes map[string]resource.Quantity
	// Running lists the members that have a pod.
	Running []string
	// InPlace lists the members whose present volumes can be reached from where the new ones go.
	InPlace []string
	// SetUID is that of the set which the plan was made for.
	SetUID types.UID
	// Method is set for a move with data. MethodReason says why one that could choose does not use a snapshot.
	Method       v1alpha1.Method
	MethodReason string
	source.Findings
}

// Check finds out all that can be known early, and changes nothing. It returns a [*step.RefusedError] if the swap cannot succeed.
func Check(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*Plan, error) {
	_, plan, err := chooseMethod(ctx, c, swap)
	return plan, err
}

// planner is the swap's members as the cluster has them now.
type planner struct {
	c        client.Client
	swap     *v1alpha1.VolumeSwap
	source   source.Source
	workload workload.Workload
	// pods are all those of the namespace.
	pods    []corev1.Pod
	members []*plannedMember
	// claims are those of all members.
	claims []*source.Claim
	index  *nodeIndex
	found  source.Findings
}

// plannedMember is one member.
type plannedMember struct {
	workload.Member
	claims []*source.Claim
	// planned is its entry in the plan, or in the status of a swap that runs.
	planned *v1alpha1.SwapMember
	// node is the one chosen for its new volumes. It has no name while their zone has no node.
	node *corev1.Node
}

func read(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*planner, error) {
	w, err := workload.Read(ctx, c, c, swap)
	if err != nil {
		return nil, err
	}
	if w.Gone() {
		return nil, step.Refuse(reasons.Set, "%s does not exist in namespace %q", w, swap.SourceNamespace())
	}
	s := &planner{c: c, swap: swap, source: source.Of(c, swap), workload: w}
	if s.pods, err = lookup.Pods(ctx, c, swap.Namespace); err != nil {
		return nil, err
	}
	members, err := w.Members(ctx, s.pods)
	if err != nil {
		return nil, err
	}
	for _, found := range members {
		m := &plannedMember{Member: found, planned: &v1alpha1.SwapMember{Name: found.Name, Ordinal: found.Ordinal}}
		for i, name := range m.ClaimNames {
			one, err := s.readClaim(ctx, m, name, m.Slots[i])
			if err != nil {
				return nil, err
			}
			m.claims = append(m.claims, one)
		}
		for _, one := range m.claims {
			one.Siblings = m.claims
		}
		s.members, s.claims = append(s.members, m), append(s.claims, m.claims...)
	}
	if named := len(swap.Spec.ClaimNames()); named != len(s.claims) {
		return nil, step.Refuse(reasons.Mismatch, "spec.replaces names %d claims and the members have %d, so nothing was done", named, len(s.claims))
	}
	return s, nil
}

func (s *planner) readClaim(ctx context.Context, m *plannedMember, name string, slot member.Slot) (*source.Claim, error) {
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.c, s.swap.Namespace, name)
	switch {
	case err != nil:
		return nil, err
	case s.swap.Spec.Creates(name):
		return s.planNewClaim(ctx, slot, claim)
	case claim == nil:
		return nil, step.Refuse(reasons.Mismatch, "member %s has no claim %s, so nothing was done", m.Name, name)
	case claim.UID != s.swap.Spec.Replaces[name]:
		return nil, step.Refuse(reasons.Mismatch, "claim %s is not the one that spec.replaces names, so nothing was done; this swap may have run already", name)
	case claim.DeletionTimestamp != nil:
		return nil, step.RefuseWith(ExplainCommand(s.swap.Namespace, m.Name), reasons.Claim,
			"claim %s is being deleted; do not restart its pod, and see how to save its data with:", name)
	}
	if err := s.workload.CheckClaim(claim); err != nil {
		return nil, err
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, s.c, "", claim.Spec.VolumeName)
	switch {
	case err != nil:
		return nil, err
	case s.swap.Spec.IsSeed(name):
		return s.planSeed(slot, claim, pv)
	case !volumes.Bound(claim, pv):
		return nil, step.RefuseWith(ExplainCommand(s.swap.Namespace, m.Name), reasons.Claim,
			"claim %s is not bound, so it has no volume to replace; see why, and how to bind it, with:", name)
	case pv.DeletionTimestamp != nil:
		return nil, step.Refuse(reasons.Claim, "PV %q of claim %s is being deleted, and could not be kept", pv.Name, name)
	}
	planned := v1alpha1.SwapClaim{Name: name, Member: m.Name, Template: slot.Template, Manifest: pvc.Manifest(claim), OldVolume: v1alpha1.Volume{Name: pv.Name, UID: pv.UID}}
	return &source.Claim{Planned: planned, Slot: slot, PVC: claim, PV: pv, Size: *claim.Spec.Resources.Requests.Storage()}, nil
}

func (s *planner) plan(ctx context.Context) (*Plan, error) {
	// What a user may have mistyped comes before what the cluster has against it.
	for _, check := range []func(context.Context) error{
		s.checkOtherSwaps, s.chooseSources, s.chooseNodes, s.checkClaims, s.checkOrder, s.checkNodesUp,
		s.checkSource, s.warnOfKept, s.checkEviction, s.checkRecreation, s.checkScratch,
	} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	plan := &Plan{Zones: map[string]string{}, Sizes: map[string]resource.Quantity{}, SetUID: s.workload.Version().UID, Method: s.swap.Status.Method, Findings: s.found}
	for _, m := range s.members {
		m.planned.Node = m.node.Name
		plan.Members = append(plan.Members, *m.planned)
		plan.Zones[m.Name] = s.index.zone(m.node, m.claims[0].Driver())
		if m.Pod != nil {
			plan.Running = append(plan.Running, m.Name)
		}
		if m.reachesOld(m.node) {
			plan.InPlace = append(plan.InPlace, m.Name)
		}
		for _, one := range m.claims {
			plan.Claims, plan.Sizes[one.PVC.Name] = append(plan.Claims, one.Planned), one.Size
		}
	}
	return plan, nil
}
