package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// isNew tells whether the swap creates all of a member's claims.
func isNew(swap *v1alpha1.VolumeSwap, claims []string) bool {
	return !slices.ContainsFunc(claims, func(claim string) bool { return !swap.Spec.Creates(claim) })
}

// awaitsClaims tells whether a member is kept down by the claims that the swap has created for it, and so needs no stopping.
// pod is nil if it has none.
func awaitsClaims(swap *v1alpha1.VolumeSwap, name string, pod *corev1.Pod) bool {
	own := sift.Only(swap.Status.Claims, func(c v1alpha1.SwapClaim) bool { return c.Member == name })
	return isNew(swap, sift.Map(own, func(c v1alpha1.SwapClaim) string { return c.Name })) && (pod == nil || !scheduled(pod))
}

// noTemplate refuses to create a claim that is mounted by name.
func noTemplate(slot member.Slot) error {
	return step.Refuse(reasons.Claim, "claim %s of %s does not exist, and no claim template says what it should ask for; "+
		"scale the workload to zero, create the claim, and try again", slot.Claim(), slot.Name())
}
