// Package plan works out what a swap would do, and holds the checks that a running swap repeats. The plugin and the
// controller both use it, so they refuse the same things. It changes nothing in the cluster, except through [Evict].
package plan

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// Plan is what a swap will do.
type Plan struct {
	Members []v1alpha1.SwapMember
	Claims  []v1alpha1.SwapClaim
	// Zones has the zone of each member's new volumes. It is empty where the node has none.
	Zones map[string]string
	// Running lists the members that have a pod.
	Running []string
	// InPlace lists the members whose present volumes can be reached from where the new ones go.
	InPlace []string
	// Warnings are what the user should know before agreeing, as whole sentences.
	Warnings []string
	// SetUID is that of the set which the plan was made for.
	SetUID types.UID
	// NoRehearsal is set if the driver's limits leave a move only its final snapshot.
	NoRehearsal bool
}

// Check finds out all that can be known early, and changes nothing. It returns a [*RefusedError] if the swap cannot succeed.
func Check(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*Plan, error) {
	s, err := read(ctx, c, swap)
	if err != nil {
		return nil, err
	}
	return s.plan(ctx)
}

// planner is the swap's members as the cluster has them now.
type planner struct {
	c      client.Client
	swap   *v1alpha1.VolumeSwap
	source source
	set    *appsv1.StatefulSet
	// sets and pods are all those of the namespace.
	sets    appsv1.StatefulSetList
	pods    []corev1.Pod
	members []*plannedMember
	index   *nodeIndex
	// warnings go into the plan.
	warnings []string
	// noRehearsal is set if the driver's limits leave a move only its final snapshot.
	noRehearsal bool
}

// plannedMember is one member.
type plannedMember struct {
	member.Member
	pod    *corev1.Pod
	claims []*plannedClaim
	// node is the one chosen for its new volumes.
	node *corev1.Node
}

// plannedClaim is one claim.
type plannedClaim struct {
	planned v1alpha1.SwapClaim
	claim   *corev1.PersistentVolumeClaim
	pv      *corev1.PersistentVolume
	// class makes the new volume. It is nil if that exists already.
	class   *storagev1.StorageClass
	profile profile.Profile
	// given is the new volume, if that exists already.
	given *corev1.PersistentVolume
	// reach, if set, is the only nodes from which the source can be had.
	reach placement.NodeTest
}

func read(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*planner, error) {
	set, err := lookup.Find[appsv1.StatefulSet](ctx, c, swap.Namespace, swap.Spec.StatefulSet)
	switch {
	case err != nil:
		return nil, err
	case set == nil || set.DeletionTimestamp != nil:
		return nil, Refuse(reasons.Set, "StatefulSet %q does not exist in namespace %q", swap.Spec.StatefulSet, swap.Namespace)
	case len(set.Spec.VolumeClaimTemplates) == 0:
		return nil, Refuse(reasons.Set, "StatefulSet %q has no volumeClaimTemplates, so its members have no volumes of their own", set.Name)
	}
	s := &planner{c: c, swap: swap, source: sourceOf(swap.Spec.From), set: set}
	if s.pods, err = lookup.Pods(ctx, c, swap.Namespace); err != nil {
		return nil, err
	}
	if err := c.List(ctx, &s.sets, client.InNamespace(swap.Namespace)); err != nil {
		return nil, err
	}
	claims := 0
	for _, ordinal := range slices.Sorted(slices.Values(swap.Spec.Ordinals)) {
		m := &plannedMember{Member: member.Member{Set: member.SetOf(set), Ordinal: ordinal}}
		m.pod = lifecycle.PodNamed(s.pods, m.Name())
		for _, template := range set.Spec.VolumeClaimTemplates {
			one, err := s.readClaim(ctx, m, template.Name)
			if err != nil {
				return nil, err
			}
			m.claims, claims = append(m.claims, one), claims+1
		}
		s.members = append(s.members, m)
	}
	if len(swap.Spec.Replaces) != claims {
		return nil, Refuse(reasons.Mismatch, "spec.replaces names %d claims and the members have %d, so nothing was done", len(swap.Spec.Replaces), claims)
	}
	return s, nil
}

func (s *planner) readClaim(ctx context.Context, m *plannedMember, template string) (*plannedClaim, error) {
	name := m.ClaimName(template)
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.c, s.swap.Namespace, name)
	switch {
	case err != nil:
		return nil, err
	case claim == nil:
		return nil, Refuse(reasons.Mismatch, "member %s has no claim %s, so nothing was done", m.Name(), name)
	case claim.UID != s.swap.Spec.Replaces[name]:
		return nil, Refuse(reasons.Mismatch, "claim %s is not the one that spec.replaces names, so nothing was done; this swap may have run already", name)
	case claim.DeletionTimestamp != nil:
		return nil, Refuse(reasons.Claim, "claim %s is being deleted; do not restart its pod, and see how to save its data with: kubectl ordinal explain -n %s %s",
			name, s.swap.Namespace, m.Name())
	}
	if err := s.checkSet(claim); err != nil {
		return nil, err
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, s.c, "", claim.Spec.VolumeName)
	switch {
	case err != nil:
		return nil, err
	case !volumes.Bound(claim, pv):
		return nil, Refuse(reasons.Claim, "claim %s is not bound, so it has no volume to replace; its Events say why", name)
	case pv.DeletionTimestamp != nil:
		return nil, Refuse(reasons.Claim, "PV %q of claim %s is being deleted, and could not be kept", pv.Name, name)
	}
	planned := v1alpha1.SwapClaim{Name: name, Member: m.Name(), Template: template, Manifest: pvc.Manifest(claim), OldVolume: v1alpha1.Volume{Name: pv.Name, UID: pv.UID}}
	return &plannedClaim{planned: planned, claim: claim, pv: pv}, nil
}

// checkSet refuses a claim that may be another set's: a-b-c-0 is template a-b of set c, and template a of set b-c.
func (s *planner) checkSet(claim *corev1.PersistentVolumeClaim) error {
	for _, slot := range member.Match(claim, lookup.Pointers(s.sets.Items)) {
		if slot.Set.Name != s.set.Name {
			return Refuse(reasons.Claim, "claim %s may be that of member %s of StatefulSet %q, so it is left alone; if it is not, give it the labels that only %q selects",
				claim.Name, slot.Name(), slot.Set.Name, s.set.Name)
		}
	}
	return nil
}

func (s *planner) plan(ctx context.Context) (*Plan, error) {
	// What a user may have mistyped comes before what the cluster has against it.
	for _, check := range []func(context.Context) error{
		s.checkOtherSwaps, s.chooseSources, s.chooseNodes, s.checkClaims, s.checkOrder, s.checkNodesUp,
		s.checkSource, s.checkEviction, s.checkRecreation, s.checkScratch,
	} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	plan := &Plan{Zones: map[string]string{}, Warnings: s.warnings, SetUID: s.set.UID, NoRehearsal: s.noRehearsal}
	for _, m := range s.members {
		plan.Members = append(plan.Members, v1alpha1.SwapMember{Name: m.Name(), Ordinal: m.Ordinal, Node: m.node.Name})
		plan.Zones[m.Name()] = s.index.zone(m.node, m.claims[0].driver())
		if m.pod != nil {
			plan.Running = append(plan.Running, m.Name())
		}
		if m.reachesOld(m.node) {
			plan.InPlace = append(plan.InPlace, m.Name())
		}
		for _, one := range m.claims {
			plan.Claims = append(plan.Claims, one.planned)
		}
	}
	return plan, nil
}

func (s *planner) checkOtherSwaps(ctx context.Context) error {
	var swaps v1alpha1.VolumeSwapList
	if err := s.c.List(ctx, &swaps, client.InNamespace(s.swap.Namespace)); err != nil {
		return err
	}
	for _, other := range swaps.Items {
		for _, claim := range other.Status.Claims {
			if _, shared := s.swap.Spec.Replaces[claim.Name]; shared && other.UID != s.swap.UID && other.Running() {
				return Refuse(reasons.Busy, "swap %s is working on member %s; wait for it, or cancel it with: kubectl ordinal undo -n %s swap/%[1]s", other.Name, claim.Member, other.Namespace)
			}
		}
	}
	return nil
}

// passingFinalizers are those that Kubernetes and its sidecars take off a claim by themselves.
var passingFinalizers = []string{
	pvc.Protection, pvc.SnapshotProtection, "provisioner.storage.kubernetes.io/cloning-protection",
}

func (s *planner) checkClaims(context.Context) error {
	for _, m := range s.members {
		if err := CheckOwner(m.pod, s.set.Name, s.set); err != nil {
			return err
		}
		for _, one := range m.claims {
			if err := CheckUsers(s.pods, one.planned); err != nil {
				return err
			}
			for _, finalizer := range one.claim.Finalizers {
				if !slices.Contains(passingFinalizers, finalizer) {
					return Refuse(reasons.Claim, "claim %s has the finalizer %q, which could keep it from being replaced; remove that first", one.claim.Name, finalizer)
				}
			}
		}
	}
	return nil
}

// checkOrder refuses a member that the set would not bring back.
func (s *planner) checkOrder(context.Context) error {
	if s.set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return nil
	}
	for _, m := range s.members {
		for lower := (member.Member{Set: m.Set, Ordinal: m.Ordinal - 1}); m.InRange() && lower.InRange(); lower.Ordinal-- {
			if !slices.Contains(s.swap.Spec.Ordinals, lower.Ordinal) && !lifecycle.PodReady(lifecycle.PodNamed(s.pods, lower.Name())) {
				return Refuse(reasons.Set, "the set is OrderedReady and %s is not Ready, so %s would not come back; mend %[1]s first, or name both", lower.Name(), m.Name())
			}
		}
	}
	return nil
}

func (one *plannedClaim) driver() string {
	if one.class != nil {
		return one.class.Provisioner
	}
	return volumes.Identity(one.pv).Driver
}

// CheckOwner refuses a pod that is not set's. Once that has gone and is nil, a later set of its name will do: its pod has the claims that are put back.
func CheckOwner(pod *corev1.Pod, name string, set *appsv1.StatefulSet) error {
	if pod == nil {
		return nil
	}
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.APIVersion != appsv1.SchemeGroupVersion.String() || owner.Kind != "StatefulSet" || owner.Name != name || (set != nil && owner.UID != set.UID) {
		return Refuse(reasons.Set, "pod %s does not belong to StatefulSet %q, so it is left alone", pod.Name, name)
	}
	return nil
}
