// Package swap replaces the volumes behind members of a StatefulSet. restore, move and undo are
// all this one state machine. Each step is stored before it acts, and is safe to repeat.
package swap

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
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
}

// Check finds out all that can be known early, and changes nothing. It returns a [*RefusedError] if the swap cannot succeed.
func Check(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*Plan, error) {
	s, err := read(ctx, c, swap)
	if err != nil {
		return nil, err
	}
	return s.plan(ctx)
}

// survey is the swap's members as the cluster has them now.
type survey struct {
	c    client.Client
	swap *v1alpha1.VolumeSwap
	set  *appsv1.StatefulSet
	// sets and pods are all those of the namespace.
	sets  appsv1.StatefulSetList
	pods  []corev1.Pod
	seats []*seat
	world *world
	// warnings go into the plan.
	warnings []string
	// noRehearsal is set if the driver's limits leave a move only its final snapshot.
	noRehearsal bool
}

// seat is one member.
type seat struct {
	member.Member
	pod   *corev1.Pod
	slots []*slot
	// node is the one chosen for its new volumes.
	node *corev1.Node
}

// slot is one claim.
type slot struct {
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

func read(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (*survey, error) {
	set, err := lookup.Find[appsv1.StatefulSet](ctx, c, swap.Namespace, swap.Spec.StatefulSet)
	switch {
	case err != nil:
		return nil, err
	case set == nil || set.DeletionTimestamp != nil:
		return nil, refuse(ReasonSet, "StatefulSet %q does not exist in namespace %q", swap.Spec.StatefulSet, swap.Namespace)
	case len(set.Spec.VolumeClaimTemplates) == 0:
		return nil, refuse(ReasonSet, "StatefulSet %q has no volumeClaimTemplates, so its members have no volumes of their own", set.Name)
	}
	s := &survey{c: c, swap: swap, set: set}
	if s.pods, err = listPods(ctx, c, swap.Namespace); err != nil {
		return nil, err
	}
	if err := c.List(ctx, &s.sets, client.InNamespace(swap.Namespace)); err != nil {
		return nil, err
	}
	claims := 0
	for _, ordinal := range slices.Sorted(slices.Values(swap.Spec.Ordinals)) {
		m := &seat{Member: member.Member{Set: set, Ordinal: ordinal}}
		m.pod = podNamed(s.pods, m.Name())
		for _, template := range set.Spec.VolumeClaimTemplates {
			one, err := s.readSlot(ctx, m, template.Name)
			if err != nil {
				return nil, err
			}
			m.slots, claims = append(m.slots, one), claims+1
		}
		s.seats = append(s.seats, m)
	}
	if len(swap.Spec.Replaces) != claims {
		return nil, refuse(ReasonMismatch, "spec.replaces names %d claims and the members have %d, so nothing was done", len(swap.Spec.Replaces), claims)
	}
	return s, nil
}

func (s *survey) readSlot(ctx context.Context, m *seat, template string) (*slot, error) {
	name := m.ClaimName(template)
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.c, s.swap.Namespace, name)
	switch {
	case err != nil:
		return nil, err
	case claim == nil:
		return nil, refuse(ReasonMismatch, "member %s has no claim %s, so nothing was done", m.Name(), name)
	case claim.UID != s.swap.Spec.Replaces[name]:
		return nil, refuse(ReasonMismatch, "claim %s is not the one that spec.replaces names, so nothing was done; this swap may have run already", name)
	case claim.DeletionTimestamp != nil:
		return nil, refuse(ReasonClaim, "claim %s is being deleted", name)
	}
	if err := s.checkSet(claim); err != nil {
		return nil, err
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, s.c, "", claim.Spec.VolumeName)
	switch {
	case err != nil:
		return nil, err
	case !volumes.Bound(claim, pv):
		return nil, refuse(ReasonClaim, "claim %s is not bound, so it has no volume to replace; its Events say why", name)
	case pv.DeletionTimestamp != nil:
		return nil, refuse(ReasonClaim, "PV %q of claim %s is being deleted, and could not be kept", pv.Name, name)
	}
	planned := v1alpha1.SwapClaim{Name: name, Member: m.Name(), Template: template, Manifest: manifest(claim), OldVolume: v1alpha1.Volume{Name: pv.Name, UID: pv.UID}}
	return &slot{planned: planned, claim: claim, pv: pv}, nil
}

// checkSet refuses a claim that may be another set's: a-b-c-0 is template a-b of set c, and template a of set b-c.
func (s *survey) checkSet(claim *corev1.PersistentVolumeClaim) error {
	for _, slot := range member.Match(claim, lookup.Pointers(s.sets.Items)) {
		if slot.Set.Name != s.set.Name {
			return refuse(ReasonClaim, "claim %s may be that of member %s of StatefulSet %q, so it is left alone; if it is not, give it the labels that only %q selects",
				claim.Name, slot.Name(), slot.Set.Name, s.set.Name)
		}
	}
	return nil
}

func (s *survey) plan(ctx context.Context) (*Plan, error) {
	// What a user may have mistyped comes before what the cluster has against it.
	for _, check := range []func(context.Context) error{
		s.checkOtherSwaps, s.chooseSources, s.chooseNodes, s.checkClaims, s.checkOrder, s.checkNodesUp,
		s.checkSnapshotRoom, s.checkEviction, s.checkRecreation, s.checkScratch,
	} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	plan := &Plan{Zones: map[string]string{}, Warnings: s.warnings}
	for _, m := range s.seats {
		plan.Members = append(plan.Members, v1alpha1.SwapMember{Name: m.Name(), Ordinal: m.Ordinal, Node: m.node.Name})
		plan.Zones[m.Name()] = s.world.zone(m.node, m.slots[0].driver())
		if m.pod != nil {
			plan.Running = append(plan.Running, m.Name())
		}
		if m.reachesOld(m.node) {
			plan.InPlace = append(plan.InPlace, m.Name())
		}
		for _, one := range m.slots {
			plan.Claims = append(plan.Claims, one.planned)
		}
	}
	return plan, nil
}

func (s *survey) checkOtherSwaps(ctx context.Context) error {
	var swaps v1alpha1.VolumeSwapList
	if err := s.c.List(ctx, &swaps, client.InNamespace(s.swap.Namespace)); err != nil {
		return err
	}
	for _, other := range swaps.Items {
		for _, claim := range other.Status.Claims {
			if _, shared := s.swap.Spec.Replaces[claim.Name]; shared && other.UID != s.swap.UID && other.Running() {
				return refuse(ReasonBusy, "swap %s is working on member %s; wait for it, or cancel it with: kubectl ordinal undo -n %s swap/%[1]s", other.Name, claim.Member, other.Namespace)
			}
		}
	}
	return nil
}

// passingFinalizers are those that Kubernetes and its sidecars take off a claim by themselves.
var passingFinalizers = []string{
	claimProtection, snapshotProtection, "provisioner.storage.kubernetes.io/cloning-protection",
}

func (s *survey) checkClaims(context.Context) error {
	for _, m := range s.seats {
		if err := checkOwner(m.pod, s.set.Name, s.set); err != nil {
			return err
		}
		for _, one := range m.slots {
			if err := checkUsers(s.pods, one.planned); err != nil {
				return err
			}
			for _, finalizer := range one.claim.Finalizers {
				if !slices.Contains(passingFinalizers, finalizer) {
					return refuse(ReasonClaim, "claim %s has the finalizer %q, which could keep it from being replaced; remove that first", one.claim.Name, finalizer)
				}
			}
		}
	}
	return nil
}

// checkOrder refuses a member that the set would not bring back.
func (s *survey) checkOrder(context.Context) error {
	if s.set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		return nil
	}
	for _, m := range s.seats {
		for lower := (member.Member{Set: s.set, Ordinal: m.Ordinal - 1}); m.InRange() && lower.InRange(); lower.Ordinal-- {
			if !slices.Contains(s.swap.Spec.Ordinals, lower.Ordinal) && !lifecycle.PodReady(podNamed(s.pods, lower.Name())) {
				return refuse(ReasonSet, "the set is OrderedReady and %s is not Ready, so %s would not come back; mend %[1]s first, or name both", lower.Name(), m.Name())
			}
		}
	}
	return nil
}

func (one *slot) driver() string {
	if one.class != nil {
		return one.class.Provisioner
	}
	return volumes.Identity(one.pv).Driver
}

// checkOwner refuses a pod that is not set's. Once that has gone and is nil, a later set of its name will do: its pod has the claims that are put back.
func checkOwner(pod *corev1.Pod, name string, set *appsv1.StatefulSet) error {
	if pod == nil {
		return nil
	}
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.APIVersion != appsv1.SchemeGroupVersion.String() || owner.Kind != "StatefulSet" || owner.Name != name || (set != nil && owner.UID != set.UID) {
		return refuse(ReasonSet, "pod %s does not belong to StatefulSet %q, so it is left alone", pod.Name, name)
	}
	return nil
}
