package v1alpha1

import (
	"maps"
	"slices"
)

// SeedAnnotation marks a claim that a swap keeps from getting any volume but the swap's. Its value is the swap's UID.
const SeedAnnotation = "claim." + Group + "/seeded-by"

// ClaimNames has the names of all claims that the swap is for, in order.
func (s *SwapSpec) ClaimNames() []string {
	names := slices.AppendSeq(slices.Clone(s.Seeds), maps.Keys(s.Replaces))
	slices.Sort(names)
	return slices.Compact(names)
}

// HasClaim tells whether the swap is for a claim of this name.
func (s *SwapSpec) HasClaim(name string) bool { return s.Replaces[name] != "" || s.IsSeed(name) }

// IsSeed tells whether the claim of this name has no volume before the swap.
func (s *SwapSpec) IsSeed(name string) bool { return slices.Contains(s.Seeds, name) }

// Creates tells whether no claim has this name before the swap.
func (s *SwapSpec) Creates(name string) bool { return s.IsSeed(name) && s.Replaces[name] == "" }

// Seeded tells whether the claim had no volume, so that there is none to keep or to go back to.
func (c SwapClaim) Seeded() bool { return c.OldVolume.Name == "" }
