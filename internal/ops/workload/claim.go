package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// soleClaim is one claim, with whatever mounts it by name and starts its pods again.
type soleClaim struct {
	claimHold
	name string
	// neighbours are all the workloads of the namespace.
	neighbours member.Workloads
}

func readSoleClaim(ctx context.Context, c client.Client, from client.Reader, swap *v1alpha1.VolumeSwap) (*soleClaim, error) {
	name := swap.Spec.Workload.Name
	neighbours, err := lookup.Workloads(ctx, from, swap.Namespace)
	return &soleClaim{name: name, neighbours: neighbours, claimHold: claimHold{
		c: c, swap: swap, wanted: neighbours.Claim(swap.Namespace, name).InRange(),
		own: func(pod *corev1.Pod) bool { return member.CheckReplaced(pod, name) == nil },
	}}, err
}

func (w *soleClaim) String() string { return fmt.Sprintf("PVC %q", w.name) }

// Version never changes, and the workload is never gone: the swap itself replaces the claim, and its steps notice if somebody else does.
func (w *soleClaim) Version() Version { return Version{} }
func (w *soleClaim) Gone() bool       { return false }

func (w *soleClaim) Members(_ context.Context, pods []corev1.Pod) ([]Member, error) {
	w.neighbours.Pods = lookup.Pointers(pods)
	return w.members(w.neighbours.Claim(w.swap.Namespace, w.name), pods)
}

func (w *soleClaim) CheckClaim(claim *corev1.PersistentVolumeClaim) error {
	return checkByName(w.neighbours, claim, v1alpha1.ClaimWorkload)
}

// CheckComesBack refuses to stop the pods of an OrderedReady set that run above one which is not Ready.
func (w *soleClaim) CheckComesBack(pods []corev1.Pod) error {
	for _, set := range sift.Map(w.neighbours.SetsMounting(w.swap.Namespace, w.name), member.SetOf) {
		unready := ""
		for _, m := range set.Present() {
			switch ready := lifecycle.PodReady(lifecycle.PodNamed(pods, m.Name())); {
			case ready && unready != "" && set.Ordered:
				return step.Refuse(reasons.Set, "StatefulSet %q is OrderedReady and %s is not Ready, so %s would not come back; mend %[2]s first",
					set.Name, unready, m.Name())
			case !ready:
				unready = cmp.Or(unready, m.Name())
			}
		}
	}
	return nil
}

// checkByName refuses a claim that cannot be swapped, or that belongs to another kind of member.
func checkByName(neighbours member.Workloads, claim *corev1.PersistentVolumeClaim, kind v1alpha1.WorkloadKind) error {
	m, err := neighbours.OfClaimAlone(claim)
	if err != nil {
		return step.Refuse(reasons.Claim, "%v", err)
	}
	if m.Set.Kind != kind {
		return step.Refuse(reasons.Claim, "claim %s belongs to %s, so it is left alone; name that instead", claim.Name, m.Name())
	}
	return nil
}

// checkSameClaims refuses a workload that mounts other claims than those which the swap replaces.
func checkSameClaims(w Workload, swap *v1alpha1.VolumeSwap, m member.Member) error {
	slots := m.Slots()
	if len(slots) == 0 {
		return step.Refuse(reasons.Set, "%s mounts no claim, so it has no volume to replace", w)
	}
	added := slices.ContainsFunc(slots, func(slot member.Slot) bool { return !swap.Spec.HasClaim(slot.Claim()) })
	if added || len(slots) != len(swap.Spec.ClaimNames()) {
		return step.Refuse(reasons.Mismatch, "%s mounts other claims than spec.replaces names; it may have been edited since", w)
	}
	return nil
}
