//go:build api

package stories

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// leftovers names the pods, Secrets and scratch claims of the swaps that have ended.
func (r *run) leftovers() (left []string) {
	r.mu.Lock()
	swaps := slices.Clone(r.swaps)
	r.mu.Unlock()
	for _, swap := range swaps {
		if swap.Status.Step != v1alpha1.StepDone {
			continue
		}
		for kind, label := range map[client.ObjectList]string{
			&corev1.PodList{}: v1alpha1.MoverLabel, &corev1.SecretList{}: v1alpha1.MoverLabel, &corev1.PersistentVolumeClaimList{}: v1alpha1.SwapLabel,
		} {
			r.List(kind, client.MatchingLabels{label: string(swap.UID)})
			rig.OK(r.t, meta.EachListItem(kind, func(item runtime.Object) error {
				object, _ := item.(client.Object)
				left = append(left, fmt.Sprintf("%s has ended, and its %T %s is left", swap.Name, object, object.GetName()))
				return nil
			}))
		}
	}
	return left
}

// isScratch tells whether pv points at a scratch claim. Those are named after their swap.
func isScratch(pv *corev1.PersistentVolume) bool {
	return pv.Spec.ClaimRef != nil && strings.Contains(pv.Spec.ClaimRef.Name, "-swap-")
}

// leftoverVolumes gives the provisioner time, and then names the scratch volumes that no member got and that will never go.
func (r *run) leftoverVolumes() (left []string) {
	r.awaitQuiet(stuck, func() bool {
		left = nil
		for name, pv := range r.known {
			said := readNote(pv)
			// A folder may be another volume's too, and is then left behind on purpose.
			if r.scratch[name] && !r.isSpokenFor(name) && said.Until == nil && (!said.LeftBehind || r.driver.Folder == "") {
				left = append(left, fmt.Sprintf("scratch PV %s is left, %s, with the annotations %v", name, pv.Status.Phase, pv.Annotations))
			}
		}
		return left == nil
	})
	return left
}

// isSpokenFor tells whether a swap has given a PV to the member, or has not ended. The caller holds mu.
func (r *run) isSpokenFor(pv string) bool {
	return slices.ContainsFunc(r.swaps, func(swap *v1alpha1.VolumeSwap) bool {
		if swap.Status.Switched == nil {
			return swap.Status.Step != v1alpha1.StepDone
		}
		return slices.ContainsFunc(swap.Status.Claims, func(claim v1alpha1.SwapClaim) bool { return claim.NewVolume.Name == pv })
	})
}
