package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// ResolveMembers returns the members that targets name, for the verbs that snapshot or replace claims. There is at
// least one, and all are of one set. It needs Sets and Claims to have been read, and for other workloads Deployments and Pods.
func (c *Cluster) ResolveMembers(targets ...string) ([]member.Member, error) {
	return resolveEach(targets, c.membersOf)
}

// ResolveFutureMembers is [Cluster.ResolveMembers] that also takes a member which its set does not have yet.
// A set with no replicas stands for the members that have claims, and for those with these ordinals.
func (c *Cluster) ResolveFutureMembers(ordinals func(member.Set) []int32, targets ...string) ([]member.Member, error) {
	return resolveEach(targets, func(typed string) ([]member.Member, error) {
		members, err := c.membersOf(typed)
		t := ParseTarget(typed)
		for _, set := range sift.Map(c.setsWithClaims(), member.SetOf) {
			digits, named := strings.CutPrefix(t.Name, set.Name+"-")
			if ordinal, ok := member.ParseOrdinal(digits); err != nil && t.Kind == PodTarget && named && ok && sift.Named(c.Pods, t.Name) == nil {
				return []member.Member{{Set: set, Ordinal: ordinal}}, nil
			}
			if t.Kind == SetTarget && t.Name == set.Name && set.Replicas == 0 {
				for _, ordinal := range ordinals(set) {
					members, err = append(members, member.Member{Set: set, Ordinal: ordinal}), nil
				}
			}
		}
		return members, err
	})
}

func resolveEach(targets []string, resolve func(string) ([]member.Member, error)) ([]member.Member, error) {
	var members []member.Member
	for _, typed := range targets {
		named, err := resolve(typed)
		if err != nil {
			return nil, err
		}
		members = append(members, named...)
	}
	for _, m := range members {
		if !m.Set.Is(members[0].Set) {
			return nil, fmt.Errorf("%s and %s are of different sets; run one command for each set", members[0].Name(), m.Name())
		}
	}
	return inOrder(members), nil
}

func (c *Cluster) membersOf(typed string) ([]member.Member, error) {
	t := ParseTarget(typed)
	set := sift.Named(c.setsWithClaims(), t.Name)
	if t.Kind != SetTarget {
		m, err := c.ResolveMember(typed)
		if err != nil && set != nil {
			err = fmt.Errorf("%w; the whole set is sts/%s", err, t.Name)
		}
		return []member.Member{m}, err
	}
	if other := sift.Named(c.Sets, t.Name); set == nil && other != nil && len(member.SetOf(other).MountedByName()) > 0 {
		m, err := c.mountedBy(other)
		return []member.Member{m}, err
	}
	if set == nil {
		return nil, fmt.Errorf("namespace %q has no StatefulSet %q with claims; %s", c.Namespace, t.Name, text.Choices("sets", c.SetTargets()))
	}
	if present := member.SetOf(set).Present(); len(present) > 0 {
		return present, nil
	}
	// At zero replicas, a set stands for the members that have claims.
	if claimed := c.membersWithClaims(set); len(claimed) > 0 {
		return claimed, nil
	}
	return nil, fmt.Errorf("StatefulSet %q has no members and no claims", t.Name)
}

// ResolveMember is [Cluster.ResolveMembers] for a verb that takes one member, and no set.
func (c *Cluster) ResolveMember(typed string) (member.Member, error) {
	t, all := ParseTarget(typed), c.Members()
	switch t.Kind {
	case PodTarget:
	case DeploymentTarget:
		return c.deploymentMember(t.Name)
	case ClaimTarget:
		return c.claimMember(t.Name)
	default:
		return member.Member{}, fmt.Errorf("%q is not a member; %s", typed,
			text.Choices("members", append(member.Names(all), c.WorkloadTargets()...)))
	}
	if i := slices.Index(member.Names(all), t.Name); i >= 0 {
		return all[i], nil
	}
	if pod := sift.Named(c.Pods, t.Name); pod != nil {
		return c.podMember(pod)
	}
	// In a busy namespace, the members of the set that was meant are the ones worth listing.
	if near := sift.Only(all, func(m member.Member) bool { return strings.HasPrefix(t.Name, m.Set.Name) }); len(near) > 0 {
		all = near
	}
	return member.Member{}, fmt.Errorf("namespace %q has no member %q of a StatefulSet with claims; %s",
		c.Namespace, t.Name, text.Choices("members", member.Names(all)))
}

// Members are those that [Cluster.ResolveMember] finds. They include those that are scaled away and still have a claim.
func (c *Cluster) Members() []member.Member {
	var members []member.Member
	for _, set := range c.setsWithClaims() {
		members = append(members, inOrder(append(member.SetOf(set).Present(), c.membersWithClaims(set)...))...)
	}
	return members
}

// SetTargets spells the sets that [Cluster.ResolveMembers] finds.
func (c *Cluster) SetTargets() []string {
	return sift.Map(c.setsWithClaims(), func(set *appsv1.StatefulSet) string { return Target{Kind: SetTarget, Name: set.Name}.String() })
}

func (c *Cluster) setsWithClaims() []*appsv1.StatefulSet {
	return sift.Only(c.Sets, func(set *appsv1.StatefulSet) bool { return len(set.Spec.VolumeClaimTemplates) > 0 })
}

// ScaledAway returns the members of a StatefulSet that have claims and should have no pod.
func (c *Cluster) ScaledAway(name string) []member.Member {
	set := sift.Named(c.Sets, name)
	if set == nil {
		return nil
	}
	return inOrder(slices.DeleteFunc(c.membersWithClaims(set), member.Member.InRange))
}

// membersWithClaims counts a claim that several sets may have for each of them. A swap's own checks refuse such a claim.
func (c *Cluster) membersWithClaims(set *appsv1.StatefulSet) []member.Member {
	var members []member.Member
	for _, claim := range c.Claims {
		for _, slot := range member.Match(claim, c.Sets) {
			if slot.Set.Name == set.Name {
				members = append(members, slot.Member)
			}
		}
	}
	return members
}

func inOrder(members []member.Member) []member.Member {
	slices.SortFunc(members, func(a, b member.Member) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	return slices.CompactFunc(members, member.Member.Is)
}
