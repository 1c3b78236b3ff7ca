package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Part is what whole says of some of its members. It must be given at least one of them.
func Part(whole v1alpha1.SwapSpec, members ...string) v1alpha1.SwapSpec {
	part := *whole.DeepCopy()
	if part.Workload != nil {
		return part
	}
	part.Ordinals = slices.DeleteFunc(part.Ordinals, func(ordinal int32) bool {
		return !slices.Contains(members, fmt.Sprintf("%s-%d", part.StatefulSet, ordinal))
	})
	keepOwn(part.Replaces, members)
	keepOwn(part.From.Volumes, members)
	if custom := part.From.Custom; custom != nil {
		keepOwn(custom.StorageClasses, members)
		keepOwn(custom.Sizes, members)
	}
	return part
}

func keepOwn[T any](byClaim map[string]T, members []string) {
	maps.DeleteFunc(byClaim, func(claim string, _ T) bool {
		return !slices.ContainsFunc(members, func(member string) bool { return strings.HasSuffix(claim, "-"+member) })
	})
}

// OnlyFreesStranded tells whether a rollout names no place, class, size or volume. It then moves the members that are stranded.
func OnlyFreesStranded(spec v1alpha1.RolloutSpec) bool {
	return spec.Leave == nil && spec.Swap.To == nil && spec.Swap.From.Volumes == nil && !spec.Swap.From.Data().Reshapes()
}
