package stage

import (
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// NewSeed is a swap that gives a member with no claims the data of one VolumeSnapshot. It is not created yet.
func (s *Scene) NewSeed(volumeSnapshot string, ordinal int32) *v1alpha1.VolumeSwap {
	s.t.Helper()
	swap := s.NewSwap(v1alpha1.SwapSource{VolumeSnapshots: map[string]string{}})
	swap.Spec.Ordinals, swap.Spec.Seeds = []int32{ordinal}, s.ClaimsOf(ordinal)
	for _, claim := range swap.Spec.Seeds {
		swap.Spec.From.VolumeSnapshots[claim] = volumeSnapshot
	}
	return swap
}
