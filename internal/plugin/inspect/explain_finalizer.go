package inspect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// swapRemoved finds a pod that still has the finalizer of a swap that was removed by force.
func (s subject) swapRemoved() *finding {
	if s.own == nil || !s.Sees(cluster.Swaps) {
		return nil
	}
	at := slices.Index(s.own.Finalizers, v1alpha1.SwapFinalizer)
	holdsPod := func(sw *v1alpha1.VolumeSwap) bool {
		named := slices.ContainsFunc(sw.Status.Members, func(m v1alpha1.SwapMember) bool { return m.Name == s.name })
		return sw.Running() && (named || s.own.Labels[v1alpha1.SwapLabel] == string(sw.UID))
	}
	if at < 0 || slices.ContainsFunc(s.Swaps, holdsPod) {
		return nil
	}
	f := found(swapRemoved, "The pod has a swap's finalizer, and no swap is running, so its set cannot replace the pod.")
	f.saw("Pod %s has the finalizer %s. Its swap was probably removed by force.", s.name, v1alpha1.SwapFinalizer)
	unbound := s.claimsNotBound()
	for _, claim := range unbound {
		f.saw("Claim %s is missing, not bound or being deleted. Bind a claim of that name to one of its PVs first, or the member may start EMPTY.", claim)
		for _, old := range sift.Only(s.LocalVolumes(), func(v *volume) bool { return v.ClaimName == claim && v.PV != nil }) {
			f.saw("PV %s was for that claim, and is %s.", old.PVName, old.State)
		}
	}
	if len(unbound) > 0 {
		return f
	}
	// The tests make the command fail if the pod or its finalizers have changed since.
	path := fmt.Sprintf("/metadata/finalizers/%d", at)
	patch := fmt.Sprintf(`[{"op":"test","path":"/metadata/uid","value":%q},{"op":"test","path":%q,"value":%q},{"op":"remove","path":%q}]`,
		s.own.UID, path, v1alpha1.SwapFinalizer, path)
	f.offer(repair, "The controller frees such a pod, so see that it runs. Or take the finalizer off yourself; all the pod's claims are bound.",
		s.kubectl("patch", "pod", s.name, "--type=json", "-p", patch))
	return f
}

// heldBySwap tells whether a swap has deleted v's claim, to keep its pods down.
func heldBySwap(v *volume) bool {
	return v.ClaimTerminating && slices.Contains(v.Claim.Finalizers, v1alpha1.SwapFinalizer)
}

// claimLeftHeld finds a claim that a swap has deleted, and has not created again before it ended.
func (s subject) claimLeftHeld(v *volume) *finding {
	if sw := s.lastSwap(); !heldBySwap(v) || !s.Sees(cluster.Swaps) || (sw != nil && sw.Running()) {
		return nil
	}
	f := found(swapRemoved, "A swap has deleted claim %s, and has ended without creating it again, so no pod can start.", v.ClaimName)
	f.saw("The finalizer %s keeps the claim from being created anew and EMPTY, until a PV is reserved for it.", v1alpha1.SwapFinalizer)
	old := sift.First(s.Volumes, func(other *volume) bool { return other.PV != nil && other.PVName == v.Claim.Spec.VolumeName })
	if old == nil {
		f.saw("Its PV, %s, cannot be seen. Give the PV that has its data a claimRef with only the claim's namespace and name.",
			v.Claim.Spec.VolumeName)
		return f
	}
	f.offer(repair, "Reserve the volume that it had. The claim then goes; apply it again, and it gets that volume.",
		s.pointAt(old, v1alpha1.Claim{Namespace: v.Namespace, Name: v.ClaimName}))
	return f
}

// claimsNotBound names the pod's claims that a new pod could not use as they are.
func (s subject) claimsNotBound() []string {
	var names []string
	for _, used := range s.own.Spec.Volumes {
		source := used.PersistentVolumeClaim
		if source != nil && !slices.ContainsFunc(s.Claims, func(claim *corev1.PersistentVolumeClaim) bool {
			return claim.Name == source.ClaimName && claim.DeletionTimestamp == nil && claim.Status.Phase == corev1.ClaimBound
		}) {
			names = append(names, source.ClaimName)
		}
	}
	return names
}
