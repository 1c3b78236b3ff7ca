package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

var (
	setKinds    = []string{"sts", "statefulset", "statefulsets", "statefulset.apps", "statefulsets.apps"}
	memberKinds = []string{"", "po", "pod", "pods"}
	swapKinds   = []string{"swap", "swaps", "volumeswap", "volumeswaps", "volumeswap.csi-ordinal.io", "volumeswaps.csi-ordinal.io"}
)

// splitTarget reads KIND/NAME or NAME.
func splitTarget(target string) (kind, name string) {
	if kind, name, found := strings.Cut(target, "/"); found {
		return strings.ToLower(kind), name
	}
	return "", target
}

// An inventory is a namespace's sets that have claim templates, and its claims by name.
type inventory struct {
	namespace string
	sets      []*appsv1.StatefulSet
	claims    map[string]*corev1.PersistentVolumeClaim
}

func (s *Session) inventory(ctx context.Context) (*inventory, error) {
	var sets appsv1.StatefulSetList
	if err := s.api.List(ctx, &sets, client.InNamespace(s.Namespace)); err != nil {
		return nil, fmt.Errorf("list StatefulSets: %w", err)
	}
	var claims corev1.PersistentVolumeClaimList
	if err := s.api.List(ctx, &claims, client.InNamespace(s.Namespace)); err != nil {
		return nil, fmt.Errorf("list claims: %w", err)
	}
	inv := &inventory{namespace: s.Namespace, claims: map[string]*corev1.PersistentVolumeClaim{}}
	for i := range sets.Items {
		if len(sets.Items[i].Spec.VolumeClaimTemplates) > 0 {
			inv.sets = append(inv.sets, &sets.Items[i])
		}
	}
	for i := range claims.Items {
		inv.claims[claims.Items[i].Name] = &claims.Items[i]
	}
	return inv, nil
}

// claimed returns the members of set that have a claim, those that are scaled away included.
func (inv *inventory) claimed(set member.Set) []member.Member {
	var members []member.Member
	for _, claim := range inv.claims {
		for _, slot := range member.Match(claim, inv.sets) {
			if slot.Set.Name == set.Name {
				members = append(members, slot.Member)
			}
		}
	}
	return inOrder(members)
}

// whole is what sts/NAME stands for: the set's present members, or at zero replicas those that have claims.
func (inv *inventory) whole(set member.Set) []member.Member {
	if members := set.Present(); len(members) > 0 {
		return members
	}
	return inv.claimed(set)
}

func (inv *inventory) members() []member.Member {
	var members []member.Member
	for _, set := range inv.sets {
		members = append(members, inOrder(append(inv.whole(member.SetOf(set)), inv.claimed(member.SetOf(set))...))...)
	}
	return members
}

func (inv *inventory) setTargets() []string {
	var targets []string
	for _, set := range inv.sets {
		targets = append(targets, "sts/"+set.Name)
	}
	return targets
}

// member finds the one member that target names.
func (inv *inventory) member(target string) (member.Member, error) {
	kind, name := splitTarget(target)
	all := inv.members()
	if !slices.Contains(memberKinds, kind) {
		return member.Member{}, fmt.Errorf("%q is not a member; %s", target, text.Choices("members", names(all)))
	}
	if i := slices.Index(names(all), name); i >= 0 {
		return all[i], nil
	}
	// In a busy namespace, the members of the set that was meant are the ones worth listing.
	if near := slices.DeleteFunc(slices.Clone(all), func(m member.Member) bool { return !strings.HasPrefix(name, m.Set.Name) }); len(near) > 0 {
		all = near
	}
	return member.Member{}, fmt.Errorf("namespace %q has no member %q of a StatefulSet with claims; %s", inv.namespace, name, text.Choices("members", names(all)))
}

// resolve returns the members that targets name. There is at least one, and all are of one set.
func (inv *inventory) resolve(targets ...string) ([]member.Member, error) {
	var members []member.Member
	for _, target := range targets {
		kind, name := splitTarget(target)
		i := slices.Index(inv.setTargets(), "sts/"+name)
		switch {
		case slices.Contains(setKinds, kind) && i < 0:
			return nil, fmt.Errorf("namespace %q has no StatefulSet %q with claims; %s", inv.namespace, name, text.Choices("sets", inv.setTargets()))
		case slices.Contains(setKinds, kind):
			whole := inv.whole(member.SetOf(inv.sets[i]))
			if len(whole) == 0 {
				return nil, fmt.Errorf("StatefulSet %q has no members and no claims", name)
			}
			members = append(members, whole...)
		default:
			m, err := inv.member(target)
			if err != nil && i >= 0 {
				return nil, fmt.Errorf("%w; the whole set is sts/%s", err, name)
			} else if err != nil {
				return nil, err
			}
			members = append(members, m)
		}
	}
	for _, m := range members {
		if m.Set.Name != members[0].Set.Name {
			return nil, fmt.Errorf("%s and %s are of different sets; run one command for each set", members[0].Name(), m.Name())
		}
	}
	return inOrder(members), nil
}

func (inv *inventory) claim(slot member.Slot) (*corev1.PersistentVolumeClaim, error) {
	if claim := inv.claims[claimName(slot)]; claim != nil {
		return claim, nil
	}
	return nil, fmt.Errorf("member %s has no claim %q; name only members that have all their claims", slot.Name(), claimName(slot))
}

// Targets lists the namespace's members, and its sets too if asked.
func (s *Session) Targets(ctx context.Context, withSets bool) ([]string, error) {
	inv, err := s.inventory(ctx)
	if err != nil {
		return nil, err
	}
	if withSets {
		return append(names(inv.members()), inv.setTargets()...), nil
	}
	return names(inv.members()), nil
}

func inOrder(members []member.Member) []member.Member {
	slices.SortFunc(members, func(a, b member.Member) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	return slices.CompactFunc(members, member.Member.Is)
}

func names(members []member.Member) []string {
	var all []string
	for _, m := range members {
		all = append(all, m.Name())
	}
	return all
}

func slotsOf(members ...member.Member) []member.Slot {
	var slots []member.Slot
	for _, m := range members {
		for _, template := range m.Set.ClaimTemplates {
			slots = append(slots, member.Slot{Member: m, Template: template.Name})
		}
	}
	return slots
}

func claimName(slot member.Slot) string { return slot.ClaimName(slot.Template) }
