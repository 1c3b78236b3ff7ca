package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// maxMembers bounds the work for a huge set. Its further members take the next usable entry.
const maxMembers = 1024

// respread reorders usable for a member that cannot have its first choice, so that the set stays as spread as it can be.
// It also tells whether the member then shares its entry with another.
//
// Under Immediate binding the provisioner offers each member the same entries, rotated by one more than for the
// member before. So one request shows every member's first choice, and all members work out the same shares.
func respread(m member.Member, offered, usable []v1alpha1.Segments) (ordered []v1alpha1.Segments, shared bool) {
	own := int(m.Ordinal - m.Set.First)
	if own < 0 || own >= maxMembers {
		return usable, true
	}
	// load has the number of members in each usable entry, by the entry's position in offered.
	load, isUsable := map[int]int{}, among(usable)
	for at, entry := range offered {
		if isUsable(entry) {
			load[at] = 0
		}
	}
	choice := func(index, rank int) int { return ((index-own+rank)%len(offered) + len(offered)) % len(offered) }
	var displaced []int
	for index := range min(max(int(m.Set.Replicas), own+1), maxMembers) {
		if _, usable := load[choice(index, 0)]; usable {
			load[choice(index, 0)]++
		} else if index <= own {
			displaced = append(displaced, index)
		}
	}
	best := -1
	for _, index := range displaced {
		best = -1
		for rank := range offered {
			if members, usable := load[choice(index, rank)]; usable && (best < 0 || members < load[best]) {
				best = choice(index, rank)
			}
		}
		load[best]++
	}
	first := slices.IndexFunc(usable, func(entry v1alpha1.Segments) bool { return same(entry, offered[best]) })
	return slices.Concat(usable[first:], usable[:first]), load[best] > 1
}

// needsOwnZone tells whether pod's own rules keep it from running beside another member, while only so many zones suit it.
func needsOwnZone(pod *corev1.Pod, zones int) bool {
	repels := func(term corev1.PodAffinityTerm) bool {
		return namesZone(term.TopologyKey) && Cluster{}.selects(pod, term)(pod)
	}
	spreads := func(c corev1.TopologySpreadConstraint) bool {
		return namesZone(c.TopologyKey) && c.MaxSkew == 1 && int(ptr.Deref(c.MinDomains, 1)) > zones &&
			selectorOf(c.LabelSelector).Matches(labels.Set(pod.Labels))
	}
	return slices.ContainsFunc(antiAffinityTerms(pod), repels) || slices.ContainsFunc(bindingConstraints(pod), spreads)
}
