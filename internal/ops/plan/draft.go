package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// Draft is a swap of members, who are of one set, with no name yet. claims are those of their namespace.
// A restore seeds the claims that have no volume.
func Draft(members []member.Member, claims []*corev1.PersistentVolumeClaim, from v1alpha1.SwapSource) (*v1alpha1.VolumeSwap, error) {
	set := members[0].Set
	swap := &v1alpha1.VolumeSwap{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace},
		Spec:       v1alpha1.SwapSpec{Workload: set.Workload(), From: from, Replaces: map[string]types.UID{}, Stop: v1alpha1.Evict},
	}
	if swap.Spec.Workload == nil {
		swap.Spec.StatefulSet = set.Name
		swap.Spec.Ordinals = sift.Map(members, func(m member.Member) int32 { return m.Ordinal })
	}
	moves := from.Data().Current || from.Data().Empty
	for _, slot := range member.SlotsOf(members) {
		claim, err := slot.FindClaim(claims)
		if err != nil && moves {
			return nil, err
		}
		if claim != nil {
			swap.Spec.Replaces[claim.Name] = claim.UID
		}
		if !moves && (claim == nil || claim.Status.Phase != corev1.ClaimBound) {
			swap.Spec.Seeds = append(swap.Spec.Seeds, slot.Claim())
		}
	}
	return swap, nil
}

// Reversal is the source that gives members the volumes that swap took from them.
func Reversal(swap *v1alpha1.VolumeSwap, members []member.Member) v1alpha1.SwapSource {
	from := v1alpha1.SwapSource{Volumes: map[string]string{}}
	for _, was := range swap.Status.Claims {
		if slices.ContainsFunc(member.SlotsOf(members), func(slot member.Slot) bool { return slot.Claim() == was.Name }) {
			from.Volumes[was.Name] = was.OldVolume.Name
		}
	}
	return from
}
